"""A coder who works through the JSON endpoints."""

import re

import sqlalchemy as sa

from app.db.transactions import db
from app.review.models import Code, codes, decision_parts, phrases
from app.studies.models import Concept, concepts
from app.survey.models import responses
from tests.app.factories import rows, settle, wait_until


class Coder:
    def __init__(self, client, study):
        self.client, self.study = client, study
        self.root = f"/studies/{study.id}"

    def post(self, name, **body):
        headers = {"Accept": "application/json"}
        return self.client.post(f"{self.root}/coding/api/{name}", json=body, headers=headers)

    def get(self, name, **query):
        return self.client.get(f"{self.root}/coding/api/{name}", query_string=query).json

    def page(self, path):
        response = self.client.get(self.root + path)
        assert response.status_code == 200
        return response.text

    def submit(self, path, **form):
        return self.client.post(self.root + path, data=form, follow_redirects=True).text

    def next(self, **wish):
        settle()

        def loaded():
            screen = self.post("next", **wish).json
            return screen.get("kind") != "loading" and screen

        return wait_until(loaded)

    def phrase(self, text, concept="dog"):
        [concept] = rows(Concept, study_id=self.study.id, key=concept)
        found = self.get(f"concepts/{concept.id}/phrases")["phrases"]
        return next((phrase for phrase in found if phrase["text"] == text), None)

    def ruling(self, text, *codes, concept="dog", response=None, **more):
        """`response` counts the phrase's responses from 0."""
        target = phrase = self.phrase(text, concept)
        ruling = {"phrase": phrase["id"], "codes": list(codes), **more}
        if response is not None:
            target = phrase["responses"][response]
            ruling["response"] = target["id"]
        return ruling | {"seen": target["decision"] and target["decision"]["id"]}

    def decide(self, *arguments, **more):
        reply = self.post("decisions", decisions=[self.ruling(*arguments, **more)]).json
        assert reply["conflicts"] == []
        return reply["action"]

    def code(self, label):
        [code] = rows(Code, study_id=self.study.id, key=label)
        return code

    def use_of(self, code_label, text):
        """What ticking this text on the code's page sends."""
        page = self.page(f"/codebook/{self.code(code_label).id}")
        return re.search(rf'name="part" value="(\d+)"[^>]*> <span[^>]*>{text}<', page)[1]

    def change(self, code_label, do, **form):
        return self.submit(f"/codebook/{self.code(code_label).id}", do=do, **form)


def labels(study):
    return sorted(code.label for code in rows(Code, study_id=study.id, retired=False))


def coding(study):
    """Each response, oldest first, as "text: its codes"; "?" is unreviewed and "-" invalid."""
    query = (
        sa.select(responses.c.id, responses.c.text, responses.c.decision_id, codes.c.label)
        .select_from(
            responses.join(phrases)
            .join(concepts)
            .outerjoin(decision_parts, decision_parts.c.decision_id == responses.c.decision_id)
            .outerjoin(codes, codes.c.id == decision_parts.c.code_id)
        )
        .where(concepts.c.study_id == study.id)
        .order_by(responses.c.id, decision_parts.c.id)
    )
    found = {}
    with db.read() as session:
        for id_, text, decision_id, label in session.run(query):
            found.setdefault((id_, text), []).append(label or ("-" if decision_id else "?"))
    return [f"{text}: {' + '.join(given)}" for (_, text), given in found.items()]


def responses_in_codebook(coder):
    found = re.findall(r'auto">([^<]+)</a>.*?"num">(\d+)', coder.page("/codebook"), re.DOTALL)
    return {label: int(count) for label, count in found}
