from flask_wtf.file import FileField, FileRequired
from wtforms import SelectField, StringField
from wtforms.validators import DataRequired, Length

from app.web.forms import Form


class FileForm(Form):
    file = FileField("File", [FileRequired("Choose a file.")])


class StudyForm(Form):
    other_id = SelectField("Study", coerce=int)


class TokenForm(Form):
    label = StringField(
        "What the link is for",
        [DataRequired("Say what it is for, so that you know which to revoke."), Length(max=100)],
    )
