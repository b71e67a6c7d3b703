"""What a command is given to work on, and the lock and settings around it."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Self

from patent_spark.damage import naming_damage
from patent_spark.platform.console import say
from patent_spark.platform.kept_settings import (
    keep,
    kept_events,
    settings_for_reading,
    settings_for_writing,
)
from patent_spark.platform.lock import locked
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings


@dataclass(frozen=True)
class Job:
    """`settings` are those of the command line, until `writing` or `reading` adds the kept ones."""

    workspace: Workspace
    settings: Settings
    arguments: argparse.Namespace = field(default_factory=argparse.Namespace)
    selected_event: str | None = None  # by a command that only reads

    @contextmanager
    def writing(self) -> Iterator[Self]:
        """Hold the lock. If the block succeeds, the workspace keeps the settings."""
        with locked(self.workspace), naming_damage(self.workspace):
            settings = settings_for_writing(self.workspace, self.settings, self.arguments.defaults)
            yield replace(self, settings=settings)
            keep(self.workspace, settings)

    @contextmanager
    def reading(self) -> Iterator[Self]:
        """A single event that was given selects that event's results."""
        label = self.settings.label
        selects = "event" in label.model_fields_set and len(label.events) == 1
        with naming_damage(self.workspace):
            settings = settings_for_reading(self.workspace, self.settings)
            yield replace(self, settings=settings, selected_event=label.event if selects else None)

    def by_event(self, kept_order: bool = False) -> list[Self]:
        """A job for each event. With `kept_order`, the workspace says which event is its first."""
        events = self.settings.label.events
        order = kept_events(self.workspace) if kept_order else events
        return [
            replace(
                self,
                workspace=self.workspace.for_event(event, order),
                settings=self.settings.for_event(event),
            )
            for event in events
        ]

    def for_each_event(self, work: Callable[[Self], None]) -> None:
        """If there are several events, what `work` prints comes under each one's name."""
        jobs = self.by_event()
        for job in jobs:
            if len(jobs) > 1:
                say(f"label.event={job.settings.label.event}")
            work(job)
