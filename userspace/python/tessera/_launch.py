# SPDX-License-Identifier: MIT
"""Running a function that has feeds: the host's side of them."""

import collections
import contextlib
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax
import numpy as np

from tessera import _feeds
from tessera._feeds import Item
from tessera._library import END_OF_STREAM, TIMED_OUT, Feeds, c, check, tensors

# The main thread waits in steps of this many nanoseconds, since Python handles Ctrl-C between them.
_STEP = 50_000_000
_FOREVER = -1

_live: "weakref.WeakSet[_Link]" = weakref.WeakSet()


def cancel_all() -> None:
    """At exit, nobody is left to feed or drain a launch."""
    for link in list(_live):
        link.cancel()


def _arrays_of(value: Any, item: Item, number: int) -> list[np.ndarray[Any, Any]]:
    # Data loaders give a list where a function names a tuple.
    if isinstance(value, list) and type(item.example()) is tuple:
        value = tuple(value)
    try:
        leaves = [np.asarray(leaf) for leaf in item.tree.flatten_up_to(value)]
    except ValueError as error:
        raise TypeError(f"infeed item {number} is not like {item.example()}: {error}") from None
    for leaf, spec in zip(leaves, item.leaves, strict=True):
        if leaf.shape != spec.shape or not _converts(leaf.dtype, spec.dtype):
            raise TypeError(
                f"infeed item {number} has {leaf.dtype}{list(leaf.shape)} where the function "
                f"takes {spec.dtype}{list(spec.shape)}: convert it, or drop a short last batch"
            )
    return [x.astype(spec.dtype, copy=False) for x, spec in zip(leaves, item.leaves, strict=True)]


def _converts(given: Any, wanted: Any) -> bool:
    """Only as JAX would when it is passed the array: from 64 bits to 32, unless x64 is on."""
    return bool(given == wanted or jax.dtypes.canonicalize_dtype(given) == wanted)


class _Link:
    """The C objects of one launch, which the feeder thread shares."""

    def __init__(self) -> None:
        self.feeds = Feeds()
        self.failure: BaseException | None = None
        weakref.finalize(self, c().tessera_pjrt_release_feeds, self.feeds).atexit = False
        _live.add(self)

    def cancel(self) -> None:
        c().tessera_pjrt_cancel(self.feeds)

    def feed(self, values: Iterator[Any], item: Item) -> None:
        try:
            for number, value in enumerate(values):
                arrays = _arrays_of(value, item, number)
                error = c().tsr_feed_push(self.feeds.infeed, tensors(arrays), len(arrays), _FOREVER)
                if error is not None:
                    # The launch has ended, and tells its own outcome.
                    c().tsr_error_destroy(error)
                    break
        except BaseException as failure:
            self.failure = failure
            # A mere end of the stream would pass for success.
            self.cancel()
        else:
            c().tsr_feed_close(self.feeds.infeed)


class Launch:
    """A running function. Iterate over it for what it outfeeds, and call result() for the rest.

    Only launch() makes one. Leaving a `with` block cancels it if it is still running, and so does
    dropping it.
    """

    def __init__(self, link: _Link, results: Any, outfed: Item | None) -> None:
        self._link = link
        self._results = results
        self._outfed = outfed
        self._unread: collections.deque[Any] = collections.deque()
        weakref.finalize(self, link.cancel).atexit = False

    @contextlib.contextmanager
    def _blaming_the_feeder(self) -> Iterator[None]:
        try:
            yield
        except jax.errors.JaxRuntimeError:
            if self._link.failure:
                raise self._link.failure from None
            raise

    def _pop(self) -> bool:
        """Move an item from the outfeed to those unread. Return false at its end."""
        if not self._outfed:
            return False
        arrays = [np.empty(spec.shape, spec.dtype) for spec in self._outfed.leaves]
        call = self._link.feeds.outfeed, tensors(arrays), len(arrays), _STEP
        with self._blaming_the_feeder():
            while (code := check(c().tsr_feed_pop(*call), TIMED_OUT, END_OF_STREAM)) == TIMED_OUT:
                pass
        if code != END_OF_STREAM:
            self._unread.append(self._outfed.tree.unflatten(arrays))
        return code != END_OF_STREAM

    def __iter__(self) -> "Launch":
        return self

    def __next__(self) -> Any:
        if not self._unread and not self._pop():
            self.result()
            raise StopIteration
        return self._unread.popleft()

    def result(self) -> Any:
        """Wait for the function to end, and return what it returned, or raise what stopped it.

        Items that it outfeeds meanwhile are kept, for iterating over afterwards.
        """
        while self._pop():
            pass
        feeds = self._link.feeds
        with self._blaming_the_feeder():
            while check(c().tessera_pjrt_wait(feeds, _STEP), TIMED_OUT):
                pass
        return jax.block_until_ready(self._results)

    def cancel(self) -> None:
        """Stop the function, unless it has ended."""
        self._link.cancel()

    def __enter__(self) -> "Launch":
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()


def _only_item(jaxpr: Any, direction: str) -> Item | None:
    items = _feeds.items_of(jaxpr, direction)
    if len(items) > 1:
        raise TypeError(
            f"every {direction}() of a function must have the same structure and types, but there "
            f"are {items[0].example()} and {items[1].example()}"
        )
    return items[0] if items else None


def launch(
    function: Callable[..., Any], /, *args: Any, infeed: Iterable[Any] | None = None
) -> Launch:
    """Start `function(*args)` on the device as one launch, and return at once.

    A thread takes items from `infeed`, any iterable, as fast as the function's `tessera.infeed()`
    uses them, and a few ahead. If it raises, the launch stops and raises the same.
    """
    jitted: Any = function if hasattr(function, "trace") else jax.jit(function)
    device = jax.config.jax_default_device
    if getattr(device, "platform", None) != "tessera":
        device = jax.local_devices(backend="tessera")[0]
    with jax.default_device(device):
        jaxpr = jitted.trace(*args).jaxpr
        infed, outfed = _only_item(jaxpr, "infeed"), _only_item(jaxpr, "outfeed")
        if infed and infeed is None:
            raise TypeError("the function calls tessera.infeed(): give launch() an infeed=")
        if infeed is not None and not infed:
            raise TypeError("launch() has an infeed=, but nothing calls tessera.infeed()")
        values = iter(() if infeed is None else infeed)
        link = _Link()
        c().tessera_pjrt_expect_feeds(link.feeds)
        try:
            results = jitted(*args)
        finally:
            c().tessera_pjrt_expect_feeds(None)
    # A feed that was traced may not be compiled, as in a loop of no steps.
    if infed and link.feeds.infeed:
        threading.Thread(
            target=link.feed, args=(values, infed), name="tessera-feeder", daemon=True
        ).start()
    return Launch(link, results, outfed if link.feeds.outfeed else None)
