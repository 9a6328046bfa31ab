"""Prometheus metrics: requests as this process saw them, and the queue as the database has it."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import get_args

from flask import Blueprint, Response, g, request
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from bot.service import Service
from bot.store import deliveries, workers
from bot.store.database import Database
from bot.web.auth import granted


class QueueCollector(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._database.read() as c:
            counts, oldest, alive = deliveries.counts(c), deliveries.oldest_unsettled(c), workers.alive(c)
        states = GaugeMetricFamily("whyred_deliveries", "Stored deliveries.", labels=["state"])
        for state in get_args(deliveries.State):
            states.add_metric([state], counts.get(state, 0))
        yield states
        age = (datetime.now(UTC) - oldest).total_seconds() if oldest else 0
        yield GaugeMetricFamily("whyred_oldest_delivery_seconds", "Age of the oldest queued or running delivery.", age)
        yield GaugeMetricFamily("whyred_workers", "Workers with a recent heartbeat.", len(alive))


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("metrics", __name__)
    registry = CollectorRegistry()
    registry.register(QueueCollector(service.database))
    ProcessCollector(registry=registry)
    seconds = Histogram("whyred_request_seconds", "Time to answer a request.", ["route", "status"], registry=registry)

    @routes.before_app_request
    def start_clock() -> None:
        g.started = time.perf_counter()

    @routes.after_app_request
    def observe(response: Response) -> Response:
        route = request.url_rule.rule if request.url_rule else "none"
        seconds.labels(route, response.status_code).observe(time.perf_counter() - g.started)
        return response

    @routes.get("/metrics")
    def metrics() -> Response:
        granted(service, "read")
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)

    return routes
