"""Train a CNN with DataLoader workers, then save, load, export and predict."""

import numpy as np
import paddle
from paddle import inference, nn


class Stripes(paddle.io.Dataset):
    """Noisy images with one bright row (class 0) or column (class 1)."""

    def __len__(self):
        return 128

    def __getitem__(self, index):
        random = np.random.default_rng(index)
        image = random.normal(0, 0.2, (12, 12)).astype("float32")
        image[random.integers(12)] += 1
        assert paddle.io.get_worker_info().num_workers == 2
        return (image.T if index % 2 else image)[None], np.int64(index % 2)


def network():
    return nn.Sequential(
        *(nn.Conv2D(1, 8, 3, padding=1), nn.BatchNorm2D(8), nn.ReLU(), nn.Upsample(size=[8, 8])),
        *(nn.Conv2D(8, 8, 3), nn.LeakyReLU(), nn.AdaptiveAvgPool2D(1), nn.Flatten()),
        nn.Linear(8, 2),
    )


if __name__ == "__main__":
    paddle.seed(0)
    np.random.seed(0)
    model = network()
    optimizer = paddle.optimizer.Adam(0.02, parameters=model.parameters())
    loader = paddle.io.DataLoader(Stripes(), batch_size=32, shuffle=True, num_workers=2)
    for _ in range(12):
        for images, labels in loader:
            nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
            optimizer.clear_grad()
    model.eval()
    scores = model(images).numpy()
    assert (scores.argmax(1) == labels.numpy()).mean() > 0.9

    paddle.save(model.state_dict(), "cnn.pdparams")
    restored = network()
    restored.set_state_dict(paddle.load("cnn.pdparams"))
    restored.eval()
    np.testing.assert_array_equal(restored(images).numpy(), scores)

    paddle.jit.save(restored, "export/cnn", [paddle.static.InputSpec([None, 1, 12, 12])])
    np.testing.assert_allclose(paddle.jit.load("export/cnn")(images).numpy(), scores, atol=1e-4)
    predictor = inference.create_predictor(inference.Config("export", "cnn"))
    np.testing.assert_allclose(predictor.run([images])[0].numpy(), scores, atol=1e-4)

    # The high-level API turns each loss, here of shape [1], into a Python number.
    trainer = paddle.Model(restored)
    trainer.prepare(
        paddle.optimizer.SGD(0.01, parameters=restored.parameters()),
        lambda scores, labels: nn.functional.cross_entropy(scores, labels).reshape([1]),
    )
    assert 0 < trainer.evaluate(loader, verbose=0)["loss"][0] < 0.5
    print("done")
