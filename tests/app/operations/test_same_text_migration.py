from app.db.transactions import db
from app.operations.migrations import migrate
from app.studies.models import Study
from tests.app import factories
from tests.app.operations.contents import all_rows
from tests.app.operations.test_migrations import STORED, open_release

AS_RELEASE_ONE_STORED_THEM = (
    # Two decided phrases with two codes, which the new rule would make one.
    "UPDATE phrase SET text = 'barks.' WHERE id = 2",
    "UPDATE code SET label = 'Barks.', key = 'barks.' WHERE id = 2",
    # An undecided phrase that is the same as a decided one, and one that only changes its key.
    "UPDATE phrase SET text = '- dog' WHERE id = 7",
    "UPDATE phrase SET text = 'dog' WHERE id = 6",
    "UPDATE phrase SET text = 'it’s old.' WHERE id = 3",
    "UPDATE concept SET label = 'dog.', key = 'dog.', unaccented_key = 'dog.' WHERE id = 1",
)


def test_stored_keys_follow_the_rule_and_no_decision_is_lost(empty, tmp_path):
    open_release(STORED[0], empty, tmp_path)
    with db.exclusive() as connection:
        for statement in AS_RELEASE_ONE_STORED_THEM:
            connection.exec_driver_sql(statement)
    migrate(empty.data)

    stored = all_rows()
    phrases = {row.id: (row.text, row.decision_id) for row in stored["phrase"]}
    assert [phrases.get(id_) for id_ in (1, 2, 3, 6, 7)] == [
        *[("barks", 1), ("barks.", 3), ("it's old", None)],
        *[None, ("dog", 2)],
    ]
    decided = {row.id: row.decision_id for row in stored["response"] if row.decision_id}
    assert decided == {1: 1, 2: 3, 4: 1, 7: 2, 8: 2}
    assert {(row.label, row.key) for row in stored["code"]} == {
        ("barks", "barks"),
        ("Barks. (2)", "barks. (2)"),
    }
    assert any("is now “Barks. (2)”" in row.description for row in stored["studychange"])
    assert {(row.label, row.key) for row in stored["concept"]} >= {("dog.", "dog")}

    [study] = factories.rows(Study)
    factories.add_list(study, "dog", ["• Barks."], "blind")
    assert max(all_rows()["response"], key=lambda row: row.id).decision_id == 1
