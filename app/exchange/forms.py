from collections.abc import Mapping, Sequence
from typing import Any

from flask_wtf.file import FileField, FileRequired
from wtforms import BooleanField, RadioField, SelectChoice, SelectField, StringField
from wtforms.validators import DataRequired, Length, Optional

from app.web.fields import WholeNumberField, between
from app.web.forms import Form

DETECT, NO_COLUMN = "", "none"
RESPONSE_ROLES = ("participant", "concept", "response", "code", "group", "position", "category")
CODEBOOK_ROLES = ("code", "definition", "response", "concept")


class FileForm(Form):
    file = FileField("File", [FileRequired("Choose a file.")])


class StudyForm(Form):
    other_id = SelectField("Study", coerce=int)


class TokenForm(Form):
    label = StringField(
        "What the link is for",
        [DataRequired("Say what it is for, so that you know which to revoke."), Length(max=100)],
    )


class PreviewForm(Form):
    """How to read an uploaded file, and the answers to what it leaves open."""

    participant = SelectField("Participant", default=DETECT)
    concept = SelectField("Concept", default=DETECT)
    response = SelectField("Response", default=DETECT)
    code = SelectField("Code", default=DETECT)
    group = SelectField("Group", default=DETECT)
    position = SelectField("Position in the list", default=DETECT)
    category = SelectField("Category of the concept", default=DETECT)
    definition = SelectField("Definition", default=DETECT)

    sheet = StringField(
        "Sheet", [Length(max=100)], description="Its name, if a workbook has several."
    )
    header_row = WholeNumberField(
        "Row of the headings",
        [Optional(), between(0, 1000)],
        description="Leave it empty to find it. 0 means that there are no headings.",
    )
    split = SelectField(
        "A cell with several responses",
        default=DETECT,
        choices=[
            SelectChoice(DETECT, "Find out"),
            SelectChoice("none", "Each cell is one response"),
            SelectChoice("newline", "Split at line breaks"),
            SelectChoice("comma", "Split at commas"),
            SelectChoice("semicolon", "Split at semicolons"),
            SelectChoice("bar", "Split at |"),
        ],
    )
    concept_name = StringField(
        "The file’s one concept",
        [Length(max=200)],
        description="For a file with no concept column.",
    )
    encoding = StringField(
        "Text encoding",
        [Length(max=30)],
        description="Only if letters look wrong; cp1251, for one.",
    )
    fill_down = BooleanField("An empty participant, group or concept cell means “as above”")

    coded = RadioField(
        "The file has no code column. What are its responses?",
        [Optional()],
        choices=[
            SelectChoice("yes", "Already coded: each text is its code"),
            SelectChoice("no", "Raw text: send them to the coders"),
        ],
    )
    into_group = SelectField("The group that these lists belong to", default="")
    same_people = RadioField(
        "Who are these participants?",
        [Optional()],
        choices=[
            SelectChoice("yes", "The same people: add any further lists of theirs"),
            SelectChoice("no", "Different people: import them as new participants"),
        ],
    )

    without_withdrawn = BooleanField("Nobody in this file has withdrawn")

    def offer(
        self, shown: Mapping[str, Any], chosen: Mapping[str, str], groups: Sequence[str]
    ) -> None:
        """Fill the menus from a preview, which was made with the `chosen` columns."""
        columns = [
            SelectChoice(str(number), name)
            for number, name in enumerate(shown.get("columns", []), 1)
        ]
        for role in {*RESPONSE_ROLES, *CODEBOOK_ROLES}:
            found = shown.get("detected", {}).get(role, [])
            names = " and ".join(found) if len(found) < 3 else f"{found[0]} to {found[-1]}"
            detect = "Find it" if role in chosen else f"Found: {names}" if found else "None found"
            self[role].choices = [
                SelectChoice(DETECT, detect),
                SelectChoice(NO_COLUMN, "No column"),
                *columns,
            ]
            if chosen.get(role) and int(chosen[role]) > len(columns):
                self[role].choices.append(SelectChoice(chosen[role], f"column {chosen[role]}"))
        if shown.get("corrections"):
            same = SelectChoice("yes", "The same people: correct their lists, and add any new ones")
            self.same_people.choices = [same, self.same_people.choices[1]]
        self.into_group.choices = [SelectChoice("", "Choose a group"), *map(SelectChoice, groups)]

    def reading(self) -> dict[str, Any]:
        """The fields of ReadOptions that the user has set."""
        picks = {role: self[role].data for role in {*RESPONSE_ROLES, *CODEBOOK_ROLES}}
        values = {
            "columns": {
                role: "" if pick == NO_COLUMN else pick for role, pick in picks.items() if pick
            },
            "sheet": self.sheet.data,
            "split": self.split.data,
            "concept": self.concept_name.data,
            "encoding": self.encoding.data,
            "fill_down": self.fill_down.data,
        }
        header = {} if self.header_row.data is None else {"header_row": self.header_row.data}
        return {name: value for name, value in values.items() if value} | header

    def answers(self) -> dict[str, Any]:
        """The fields of Choices that the user has set."""
        asked = (self.coded, self.same_people)
        given: dict[str, Any] = {field.name: field.data == "yes" for field in asked if field.data}
        return given | ({"group": self.into_group.data} if self.into_group.data else {})

    @staticmethod
    def values_for(reading: Mapping[str, Any], answers: Mapping[str, Any]) -> dict[str, Any]:
        """The reverse of `reading` and `answers`."""
        columns = {role: pick or NO_COLUMN for role, pick in reading.get("columns", {}).items()}
        radios = {name: "yes" if answers[name] else "no" for name in answers.keys() - {"group"}}
        names = {"concept_name": reading.get("concept"), "into_group": answers.get("group", "")}
        return {**reading, "concept": DETECT, **columns, **radios, **names}
