"""What differs between recruiters: the link's parameters, and the way back."""

import re
from typing import NamedTuple
from urllib.parse import quote

from werkzeug.datastructures import MultiDict

from app.recruiters.models import Recruiter, Recruiting

PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="
ID_FIELD = "{id}"

# Every panel marks its placeholders with characters that this leaves out.
_PLAUSIBLE_ID = re.compile(r"(?!__.*__$|@.*@$)[\w.@+=:/~-]{1,200}")
_NO_ID = re.compile(
    r"undefined|null|none|nil|nan|n/?a|false|unknown|x+|0|\W+|assignment_id_not_available",
    re.IGNORECASE,
)


class Platform(NamedTuple):
    name: str
    id_parameter: str = ""
    submission_parameter: str = ""
    # What the link needs after it for the recruiter to fill in.
    query: str = ""
    # Its ids are hexadecimal, so capitals make no difference.
    ignores_case: bool = False


PLATFORMS = {
    Recruiter.OPEN: Platform("An open link"),
    Recruiter.PROLIFIC: Platform(
        "Prolific",
        "PROLIFIC_PID",
        "SESSION_ID",
        "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        ignores_case=True,
    ),
    Recruiter.SONA: Platform("SONA", "survey_code", query="survey_code=%SURVEY_CODE%"),
    Recruiter.CONNECT: Platform(
        "CloudResearch Connect", "participantId", "assignmentId", ignores_case=True
    ),
    Recruiter.PANEL: Platform("Another panel"),
    Recruiter.PERSONAL: Platform("Single-use personal links", "invitation", ignores_case=True),
    Recruiter.LAB: Platform("A shared lab computer"),
}

# Their ids are issued in lower case, and the payment list must give them back so.
_IN_LOWER_CASE = (Recruiter.PROLIFIC, Recruiter.PERSONAL)


class Exit(NamedTuple):
    """What an ending gives a participant to take back to their recruiter."""

    code: str = ""
    url: str = ""


def platform_of(recruiting: Recruiting) -> Platform:
    platform = PLATFORMS[recruiting.recruiter]
    if recruiting.recruiter != Recruiter.PANEL:
        return platform
    name, placeholder = recruiting.id_parameter, recruiting.id_placeholder
    return platform._replace(id_parameter=name, query=placeholder and f"{name}={placeholder}")


def ids_in(recruiting: Recruiting, query: MultiDict[str, str]) -> tuple[str | None, str | None]:
    """The person's id and their submission's, each None unless it really is one."""
    platform = platform_of(recruiting)

    def read(parameter: str) -> str | None:
        stand_ins = {parameter.lower(), recruiting.id_placeholder.lower()}
        for name, raw in query.items(multi=True):
            # A plus sign that the panel did not escape arrives as a space.
            value = raw.strip().replace(" ", "+")
            named = parameter and name.lower() == parameter.lower()
            if named and value.lower() not in stand_ins and _is_id(value):
                return value.lower() if recruiting.recruiter in _IN_LOWER_CASE else value
        return None

    return read(platform.id_parameter), read(platform.submission_parameter)


def _is_id(value: str) -> bool:
    return bool(_PLAUSIBLE_ID.fullmatch(value)) and not _NO_ID.fullmatch(value)


def exit_for(recruiting: Recruiting, ending: str, external_id: str | None) -> Exit:
    code, url = {
        "finished": (recruiting.completion_code, recruiting.completion_url),
        "declined": (recruiting.declined_code, recruiting.declined_url),
        "screened-out": (recruiting.screened_out_code, recruiting.screened_out_url),
        "full": ("", recruiting.full_url),
    }.get(ending, ("", ""))
    if recruiting.recruiter == Recruiter.PROLIFIC:
        return Exit(code, code and PROLIFIC_COMPLETION + quote(code, safe=""))
    return Exit(code, url.replace(ID_FIELD, quote(external_id or "", safe="")))
