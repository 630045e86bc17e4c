from hashlib import sha256

from streamgeo.languages import ranks
from streamgeo.store import texts


def test_the_tables_that_stored_documents_refer_to_have_not_changed():
    digests = [sha256(module.FILE.read_bytes()).hexdigest()[:16] for module in (texts, ranks)]
    assert digests == ["e8aa1dc8f414a266", "990957547e3d4ed2"]
