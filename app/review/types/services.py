"""A study's scheme of code types, and the type of each code."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.review.models import codes
from app.review.types.models import code_types, typed_codes
from coding.normalise import fold, tidy
from satura.errors import InputError
from satura.formats import counted
from satura.reading.code_types import LONGEST_TYPE, MOST_TYPES

SCHEMES = {
    "Cree and McRae": (
        *("visual-form and surface", "visual-colour", "visual-motion", "sound", "tactile"),
        *("taste", "smell", "function", "encyclopaedic", "taxonomic"),
    ),
    "Wu and Barsalou": ("entity", "situation", "introspective", "taxonomic", "miscellaneous"),
    "CSLB": ("visual perceptual", "other perceptual", "functional", "encyclopaedic", "taxonomic"),
}


def _key(name: str) -> str:
    """Published norms write their types with underscores."""
    return fold(name.replace("_", " "))


def scheme_of(session: Session, study_id: int) -> dict[int, str]:
    """Each type's name by its id, in the scheme's order."""
    own = sa.select(*code_types.c["id", "name"]).filter_by(study_id=study_id)
    return dict(session.run(own.order_by(code_types.c.id)).all())


def types_by_label(session: Session, study_id: int) -> dict[str, str]:
    """The type of each code in the codebook that has one."""
    typed = sa.select(codes.c.label, code_types.c.name).select_from(
        code_types.join(typed_codes).join(codes, codes.c.id == typed_codes.c.code_id)
    )
    typed = typed.where(code_types.c.study_id == study_id, ~codes.c.retired)
    return dict(session.run(typed.order_by(codes.c.id)).all())


def codes_per_type(session: Session, study_id: int) -> dict[int | None, int]:
    """By the type's id, and under None for the codes that have none."""
    kind = typed_codes.c.code_type_id
    counts = sa.select(kind, sa.func.count()).select_from(codes.outerjoin(typed_codes))
    own = counts.where(codes.c.study_id == study_id, ~codes.c.retired)
    return dict(session.run(own.group_by(kind)).all())


def types_in_use(session: Session, study_id: int) -> dict[int, str]:
    used = codes_per_type(session, study_id)
    return {id_: name for id_, name in scheme_of(session, study_id).items() if id_ in used}


def add_types(session: Session, study_id: int, names: Sequence[str]) -> dict[str, int]:
    """Each name's id. The scheme gains those that it lacks."""
    ids = {_key(name): id_ for id_, name in scheme_of(session, study_id).items()}
    for name in names:
        if _key(name) not in ids:
            if len(ids) >= MOST_TYPES:
                raise InputError(f"A study can have at most {MOST_TYPES} types of code.")
            new = code_types.insert().values(study_id=study_id, name=_checked(name))
            ids[_key(name)] = session.run(new.returning(code_types.c.id)).scalar_one()
    return {name: ids[_key(name)] for name in names}


def _checked(name: str) -> str:
    if len(name := tidy(name)) > LONGEST_TYPE:
        raise InputError(f"A type’s name can have at most {LONGEST_TYPE} characters.")
    return name


def choose_scheme(session: Session, study_id: int, names: Sequence[str]) -> list[str]:
    """Replace the scheme. Returns the other types that stay, because codes have them."""
    used, wanted = codes_per_type(session, study_id), set(map(_key, names))
    others = {i: n for i, n in scheme_of(session, study_id).items() if _key(n) not in wanted}
    session.run(code_types.delete().where(code_types.c.id.in_(others.keys() - used.keys())))
    add_types(session, study_id, names)
    return [name for id_, name in others.items() if id_ in used]


def rename_types(
    session: Session, study_id: int, names: Mapping[int, str], *, may_untype: bool
) -> None:
    """`names` has the whole scheme. An empty one removes a type, and two alike become one."""
    used, old = codes_per_type(session, study_id), scheme_of(session, study_id)
    kept: dict[str, int] = {}
    for id_, name in names.items():
        this = code_types.c.id == id_
        if name and kept.setdefault(_key(name), id_) == id_:
            session.run(code_types.update().where(this).values(name=_checked(name)))
            continue
        if name:
            moved = typed_codes.update().filter_by(code_type_id=id_)
            session.run(moved.values(code_type_id=kept[_key(name)]))
        elif id_ in used and not may_untype:
            raise InputError(
                f"“{old[id_]}” is the type of {counted(used[id_], 'code')}. To remove it all the "
                "same, tick this box."
            )
        session.run(code_types.delete().where(this))


def type_ids(session: Session, code_ids: Sequence[int]) -> dict[int, int]:
    typed = sa.select(*typed_codes.c["code_id", "code_type_id"])
    batches = (typed.where(typed_codes.c.code_id.in_(ids)) for ids in in_batches(code_ids))
    return {code: kind for batch in batches for code, kind in session.run(batch)}


def set_types(
    session: Session, chosen: Mapping[int, int | None], import_id: int | None = None
) -> None:
    """Give each code, by its id, a type of its study or none."""
    for ids in in_batches(chosen):
        session.run(typed_codes.delete().where(typed_codes.c.code_id.in_(ids)))
        rows = [{"code_id": id_, "code_type_id": chosen[id_]} for id_ in ids if chosen[id_]]
        session.run(typed_codes.insert().values(data_import_id=import_id), rows)


def import_types(session: Session, study_id: int, import_id: int, types: Mapping[str, str]) -> int:
    """Type the codes with these labels that have no type yet. Returns how many there were."""
    if not types:
        return 0
    wanted = {fold(label): kind for label, kind in types.items()}
    untyped = sa.select(*codes.c["id", "key"]).select_from(codes.outerjoin(typed_codes))
    untyped = untyped.where(codes.c.study_id == study_id, typed_codes.c.id.is_(None))
    found = {id_: wanted[key] for id_, key in session.run(untyped) if key in wanted}
    ids = add_types(session, study_id, sorted(set(found.values())))
    set_types(session, {id_: ids[kind] for id_, kind in found.items()}, import_id)
    return len(found)


def hand_type_on(session: Session, code_id: int, heir_id: int) -> bool:
    """Give the heir the code's type, unless it has one. Returns whether it got it."""
    if type_ids(session, [code_id, heir_id]).keys() != {code_id}:
        return False
    own = session.run(sa.select(typed_codes).filter_by(code_id=code_id)).one()
    set_types(session, {heir_id: own.code_type_id}, own.data_import_id)
    return True


def take_type_back(session: Session, code_id: int, heir_id: int) -> None:
    """Undo `hand_type_on`, unless someone has given the heir another type since."""
    kinds = type_ids(session, [code_id, heir_id])
    if kinds.get(code_id) == kinds.get(heir_id):
        set_types(session, {heir_id: None})
