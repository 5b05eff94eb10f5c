"""The public method that runs maintenance. A language model runs here, before any lock is taken."""

from graphmem.core.handle import Handle
from graphmem.core.times import TimeLike
from graphmem.modules import LLM, SummariserModule
from graphmem.modules.fallback import chosen_model, fallback_warning
from graphmem.upkeep.maintenance.schema import DUE_SUMMARIES, MAINTAIN, Cycle, Maintain, Maintained


class MaintenanceMethods(Handle):
    """The method of `Memory` that runs maintenance."""

    def maintain(
        self,
        *,
        cycle: Cycle = "daily",
        max_age_days: float | None = None,
        max_notes: int | None = None,
        thin_after_days: float | None = None,
        drop_after_days: float | None = None,
        dry_run: bool = False,
        now: TimeLike | None = None,
        llm: LLM | None = None,
    ) -> Maintained:
        """Run maintenance on the space. A second run finds nothing left to do.

        If the model fails, the rules write the summaries, and the result's `warning` says why.

        Args:
            cycle: "hourly" freezes silent frames, expires sensory notes and writes summaries. "daily" also
                decays importance, and makes strategies of recurring failures and concepts of related things,
                and runs `learn`.
            max_age_days: Prune the notes that have gone unused for longer; by default none.
            max_notes: Prune the lowest-scoring notes past this many; by default none. Pruning of either kind
                spares profiles, summaries and lessons.
            thin_after_days: Keep of older readings only each hour's first and last, and the figures that
                `measure` gives; by default all are kept.
            drop_after_days: Forget older observations, with the notes that they carried; by default none.
            dry_run: Report what would be done, but change nothing and call no model.
            now: The present, for ages and expiry; by default the clock.
            llm: An object with `generate(prompt)`; by default the model at GRAPHMEM_LLM_URL, if that is set.

        Returns:
            The numbers `frozen`, `expired`, `decayed`, `thinned`, `dropped` and `learned`, and the ids of
            the `summaries`, `strategies`, `concepts` and `pruned` notes.

        Raises:
            InvalidInput: The model is not set up correctly.
        """
        request = Maintain(
            cycle=cycle,
            max_age_days=max_age_days,
            max_notes=max_notes,
            thin_after_days=thin_after_days,
            drop_after_days=drop_after_days,
            dry_run=dry_run,
            now=now,
        )
        model, warning = None if dry_run else chosen_model(llm), None
        if model:
            request.summaries, warning = self._summaries(model, request)
        return self._connection.send(MAINTAIN, request).model_copy(update={"warning": warning})

    def _summaries(self, llm: LLM, request: Maintain) -> tuple[dict[str, str], str | None]:
        texts: dict[str, str] = {}
        for due in self._connection.call(DUE_SUMMARIES, now=request.now):
            try:
                texts[due.id] = SummariserModule(llm).forward([], [], {"text": due.text})["summary"]
            except Exception as error:
                return texts, fallback_warning(error)
        return texts, None
