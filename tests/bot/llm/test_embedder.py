import asyncio
import shutil

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from support.local_models import EMBEDDER, ENGLISH_EMBEDDER, FIRST_USE_SECONDS, WIDE_EMBEDDER
from support.waiting import eventually
from xiaoman.downloads import DownloadError, ModelKind, cached
from xiaoman.llm.embedder import load_embedder

pytestmark = pytest.mark.timeout(FIRST_USE_SECONDS)
PUBLISHED = "sentence-transformers/all-MiniLM-L6-v2"  # what ENGLISH_EMBEDDER was exported from
TEXTS = ["My cat is ill.", "The kitten is sick.", "Stocks fell sharply today."]
NEVER_FINISHES = "import pathlib, time; pathlib.Path.rename = lambda *_: time.sleep(600)"


def load(choice, on_progress=lambda progress: None):
    return load_embedder(choice, on_progress)


@pytest.fixture
def folder(tmp_path):
    """A publisher's weights, as a user would copy them."""
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    snapshot = snapshot_download(PUBLISHED, allow_patterns=files)
    return shutil.copytree(snapshot, tmp_path / "mine")


@pytest.fixture
def empty_cache(folder, tmp_path, monkeypatch):
    for name in ("XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
async def exported():
    return await load(ENGLISH_EMBEDDER)


async def test_the_default_embedder_matches_chinese_with_english():
    seen = []
    embedder = await load(None, seen.append)
    chinese, english, other = embedder.embed(["我的猫生病了。", TEXTS[0], TEXTS[2]])

    assert (embedder.name, embedder.dimensions) == (EMBEDDER, 384)
    assert chinese @ english > 0.8 > 0.3 > chinese @ other
    assert [(p.model, p.stage) for p in seen[-2:]] == [(EMBEDDER, "load"), (EMBEDDER, "ready")]


@pytest.mark.parametrize(("choice", "width"), [(ENGLISH_EMBEDDER, 384), (WIDE_EMBEDDER, 768)])
async def test_another_embedder_can_be_named(choice, width):
    embedder = await load(choice)
    cat, kitten, stocks = embedder.embed(TEXTS)
    assert (embedder.name, embedder.dimensions, cat.shape) == (choice, width, (width,))
    assert cat @ kitten > 0.6 > 0.25 > cat @ stocks


@pytest.mark.parametrize("choice", [None, ENGLISH_EMBEDDER])
async def test_any_text_gets_a_unit_vector_that_does_not_depend_on_its_neighbours(choice):
    embedder = await load(choice)
    texts = ["", " \n", "\0", "\ud83d", "🙂" * 500, "long " * 1_000_000, "你好"]
    vectors = embedder.embed(texts)

    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.array_equal(vectors[-1:], embedder.embed(texts[-1:]))
    assert embedder.embed([]).shape == (0, 384)


async def test_converted_weights_agree_with_an_independent_export(exported, folder, empty_cache):
    converted = await load(str(folder))
    assert (converted.embed(TEXTS) * exported.embed(TEXTS)).sum(axis=1).min() > 0.97


async def test_converted_mpnet_gives_the_similarities_that_its_publisher_documents():
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    weather, sunny, stadium = (await load(WIDE_EMBEDDER)).embed(texts)
    assert [weather @ sunny, weather @ stadium] == pytest.approx([0.6817, 0.0492], abs=0.01)


async def test_a_folder_is_known_by_its_weights_and_not_by_its_place(folder, empty_cache, tmp_path):
    first = await load(str(folder))
    (tmp_path / "elsewhere").mkdir()
    moved = folder.rename(tmp_path / "elsewhere" / folder.name)
    assert (await load(str(moved))).name == first.name

    with (moved / "model.safetensors").open("r+b") as weights:
        weights.seek(-4, 2)
        weights.write(bytes(4))
    assert (await load(str(moved))).name != first.name


async def test_after_an_interrupted_conversion_two_homes_convert_at_once(
    folder, empty_cache, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(NEVER_FINISHES)
    seen = []
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        loading = asyncio.create_task(load(str(folder), seen.append))
        await eventually(lambda: any(progress.done for progress in seen))
    loading.cancel()
    await asyncio.wait([loading])
    assert cached(ModelKind.EMBEDDING, str(folder)) is None

    one, other = await asyncio.gather(load(str(folder)), load(str(folder)))
    assert np.array_equal(one.embed(TEXTS), other.embed(TEXTS))
    assert len(list(empty_cache.rglob("model.onnx"))) == 1
    assert list(empty_cache.rglob("*.partial")) == []


async def test_a_folder_without_a_tokenizer_says_so(folder, empty_cache):
    (folder / "tokenizer.json").unlink()
    with pytest.raises(DownloadError, match=r"no sentencepiece\.bpe\.model or tokenizer\.json"):
        await load(str(folder))
