from wtforms import StringField
from wtforms.validators import DataRequired, Length

from app.web.forms import Form


class ReasonForm(Form):
    reason = StringField(
        "Reason",
        [DataRequired("Give a reason."), Length(max=300)],
        description="It goes into the study’s log and its exports.",
    )
