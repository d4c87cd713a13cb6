"""`python -m tests.support.installed PROGRAM FOLDER` opens every kind of page that PROGRAM serves from FOLDER.

It also looks for each name that those pages print with the catalog's search.
"""

import subprocess
import sys

from tests.support.pages import names_not_found
from tests.support.serving import command_serving

if __name__ == "__main__":
    program, folder = sys.argv[1:]
    with command_serving(folder, [program]) as server:
        pages = dict(server.pages("/", "/sign-in", "/api/v1/openapi.json"))
        names, missing = names_not_found(server)
    assert len(pages) > 40, list(pages)
    assert names > 80 and not missing, missing
    subprocess.run([program, "report"], cwd=folder, check=True)
    print(f"{program} serves {len(pages)} pages")
