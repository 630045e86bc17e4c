from types import SimpleNamespace

from aiokafka import TopicPartition

from streamgeo.stream.transport import Fetch


def test_large_records_come_in_small_batches_and_in_order():
    megabytes = {("a", 0): [0.01, 0.01], ("b", 0): [20, 1, 1, 1], ("a", 1): [0.02], ("b", 1): [9]}
    records = {
        TopicPartition(*key): [SimpleNamespace(serialized_value_size=n * 2**20) for n in sizes]
        for key, sizes in megabytes.items()
    }
    batches = Fetch(records, {}, full=True).batches()
    sizes = [[record.serialized_value_size / 2**20 for record in batch] for batch in batches]
    assert sizes == [[0.01, 0.01, 0.02], [20], [1, 1], [1], [9]]
