"""Threads at one predictor. Each step runs on a named thread, so no test depends on timing."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import paddle
import pytest
from paddle import inference
from small_models import Saved, answer, feed, image, output, read


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Saved(tmp_path_factory.mktemp("model"))


def play(model, predictor_for, steps):
    """A step such as a1, b! or c=1 has that thread feed 1, run, or read the answer to 1."""
    with ThreadPoolExecutor(1) as a, ThreadPoolExecutor(1) as b, ThreadPoolExecutor(1) as c:
        for step in steps.split():
            on_thread = {"a": a, "b": b, "c": c}[step[0]].submit
            if step[1] == "!":
                on_thread(predictor_for().run).result()
            elif step[1] == "=":
                model.check(on_thread(read, predictor_for()).result(), int(step[2]))
            else:
                on_thread(feed, predictor_for(), int(step[1])).result()


@pytest.fixture(params=["predictor", "pool"])
def predictor_for(request, model):
    if request.param == "pool":
        pool = inference.PredictorPool(model.config(), 1)
        return lambda: pool.retrieve(0)
    predictor = model.predictor()
    return lambda: predictor


TURNS = {
    "one after another": "a1 a! a=1 b2 b! b=2 a3 a! a=3",
    "run elsewhere": "a1 b! a=1 a2 c! a=2",
    "each step elsewhere": "a1 b! c=1 c2 a! b=2",
    "after a warm-up that is not read": "a1 a! b2 b! b=2 a3 a! a=3",
    "read after an earlier turn": "a1 a! a=1 b2 b! a=2",
    "the later of two inputs": "a1 b2 b! b=2 a3 a! a=3",
    "feed before reading": "a1 a! a2 a=1 a! a=2",
}
CLASHES = {
    "input overwritten": "a1 b2 a!",
    "input overwritten and used": "a1 b2 b! b=2 a!",
    "input overwritten, run elsewhere": "a1 b2 c! a=1",
    "output overwritten": "a1 a! b2 b! b=2 a=1",
}


@pytest.mark.parametrize("name", TURNS)
def test_threads_may_take_turns(name, model, predictor_for):
    play(model, predictor_for, TURNS[name])


@pytest.mark.parametrize("name", CLASHES)
def test_a_clash_says_to_clone_and_the_next_request_works(name, model, predictor_for):
    with pytest.raises(RuntimeError, match=r"Another thread.*clone\(\)"):
        play(model, predictor_for, CLASHES[name])
    play(model, predictor_for, "a3 a! a=3")


def test_racing_threads_get_no_wrong_answer(model):
    predictor = model.predictor()

    def client(level):
        try:
            return answer(predictor, level)
        except RuntimeError as error:
            assert "clone" in str(error)

    levels = [1, 2, 3, 4] * 100
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(client, levels))
    assert any(result is not None for result in results)
    for result, level in zip(results, levels, strict=True):
        if result is not None:
            model.check(result, level)


def test_a_run_with_inputs_may_be_shared(model):
    predictor, levels = model.predictor(), [1, 2, 3, 4] * 25
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(predictor.run, [[paddle.to_tensor(image(n))] for n in levels]))
    for (result,), level in zip(results, levels, strict=True):
        model.check(result.numpy(), level)


def test_clones_run_side_by_side(model):
    predictor = model.predictor()

    def client(level):
        clone = predictor.clone()
        return [answer(clone, level) for _ in range(50)]

    with ThreadPoolExecutor(4) as pool:
        for level, results in enumerate(list(pool.map(client, range(4)))):
            for result in results:
                model.check(result, level)


@pytest.mark.parametrize("is_pooled", [False, True], ids=["predictor", "pool"])
def test_a_handle_keeps_its_predictor_alive_and_no_longer(is_pooled, model):
    owner = inference.PredictorPool(model.config(), 1) if is_pooled else model.predictor()
    predictor = owner.retrieve(0) if is_pooled else owner
    answer(predictor, 1)
    handle, alive = output(predictor), weakref.ref(owner)
    del owner, predictor
    gc.collect()
    assert alive()
    model.check(handle.copy_to_cpu(), 1)
    del handle
    assert not alive()
