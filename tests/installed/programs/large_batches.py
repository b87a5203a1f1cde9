"""Load batches of several sizes around that of a container's /dev/shm, and keep them all."""

import numpy as np
import paddle


class Images(paddle.io.Dataset):
    def __init__(self, convert):
        self.convert = convert

    def __len__(self):
        return 32

    def __getitem__(self, index):
        return self.convert(np.full((3, 512, 512), index, "float32")), index


for batch_size, convert, shared in [
    (32, np.array, True),
    (2, np.array, True),
    (8, paddle.to_tensor, False),
]:
    options = {"batch_size": batch_size, "num_workers": 2, "use_shared_memory": shared}
    batches = list(paddle.io.DataLoader(Images(convert), **options))
    assert [i for images, _ in batches for i in images[:, -1, -1, -1].tolist()] == [*range(32)]
    assert [i for _, labels in batches for i in labels.tolist()] == [*range(32)]
print("done")
