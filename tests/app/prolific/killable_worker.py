"""For each study id that it reads, makes one visit to Prolific in a process that a test may kill.

It forks, since starting Satura afresh for each of dozens of kills would take minutes.
"""

import os
import sys

from app.features import feature_modules
from app.operations.services import connect
from app.prolific.polling import catch_up
from app.recruiters.models import Connection
from app.settings import Settings
from app.studies.models import Study
from tests.app.factories import rows

if __name__ == "__main__":
    feature_modules("models")
    for study_id in map(int, sys.stdin):
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        else:
            print(os.getpid(), flush=True)
            connect(Settings())
            catch_up(rows(Study, id=study_id)[0], rows(Connection, study_id=study_id)[0])
            os._exit(0)
