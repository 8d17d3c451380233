import pytest
from hypothesis import given
from hypothesis import strategies as st
from werkzeug.datastructures import MultiDict
from wtforms import Form
from wtforms.validators import Optional

from app.web.fields import NumberField, ShareField, WholeNumberField, between


class Numbers(Form):
    number = NumberField(validators=[Optional(), between(-1e9, 1e9)])
    whole = WholeNumberField(validators=[Optional(), between(1, 10_000_000)])
    share = ShareField(validators=[Optional(), between(0.001, 1)])


def typed_into(name, typed):
    form = Numbers(MultiDict({name: typed}))
    form.validate()
    return form[name]


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("number", "2,50", 2.5),
        ("number", " 2.50 ", 2.5),
        ("number", "0,125", 0.125),
        ("number", "1.250,75", 1250.75),
        ("number", "1,250.75", 1250.75),
        ("number", "1\u202f250,5", 1250.5),
        ("number", "−3", -3),
        ("number", " ", None),
        ("whole", "1,000", 1000),
        ("whole", "1.000.000", 1_000_000),
        ("whole", "1 000", 1000),
        ("whole", "15,0", 15),
        ("share", "95%", 0.95),
        ("share", "99,9 %", 0.999),
        ("share", ",57", 0.57),
    ],
)
def test_a_number_is_read_as_people_write_it(name, typed, value):
    field = typed_into(name, typed)
    assert (field.data, field.errors) == (value, [])


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("number", "2.500", "“2.500” could have thousands or decimals. Write 2500, or 2.5000."),
        ("number", "2,5,0", "Enter a number such as 2.5."),
        ("number", "2 5", "Enter a number such as 2.5."),
        ("number", "nan", "Enter a number such as 2.5."),
        ("whole", "2,5", "Enter a whole number."),
        ("whole", "9" * 5000, "Enter a whole number."),
        ("whole", "0", "Enter a number from 1 to 10,000,000."),
        ("share", "95", "Enter a number from 0.001 to 1."),
    ],
    ids=lambda text: text[:12],
)
def test_a_doubtful_number_gets_one_message_and_stays_as_typed(name, typed, message):
    field = typed_into(name, typed)
    assert field.errors == [message]
    assert f'value="{typed}"' in field()


@given(st.floats(-1e9, 1e9).map(lambda value: round(value, 6)) | st.just(1.125))
def test_a_stored_number_is_read_back_as_it_was_shown(value):
    assert typed_into("number", Numbers(number=value).number._value()).data == value
