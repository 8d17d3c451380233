from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import altair as alt

from satura.output.charts import render


def chart_of(label):
    return alt.Chart({"values": [{"name": label}]}).mark_point().encode(y="name:N")


def test_any_label_stays_text_and_control_characters_become_spaces():
    drawing = ElementTree.fromstring(render(chart_of("<b>猫\x01\x0c\uffff\\begin")))
    assert "<b>猫   \\begin" in drawing.itertext()


def test_a_server_s_thread_gets_the_same_picture():
    with ThreadPoolExecutor() as threads:
        assert threads.submit(render, chart_of("año"), "png").result() == render(
            chart_of("año"), "png"
        )
