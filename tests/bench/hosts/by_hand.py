"""The features of `flights` in plain Python, with dicts for its static tables."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from math import log, sqrt
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

Row = dict[str, Any]

KILOMETRES = Decimal("1.609")
ENGINE_SCORES = {"Turbo-fan": Decimal("1.0"), "Turbo-jet": Decimal("0.5")}
OTHER_ENGINE = Decimal("0.0")


class Flights:
    """Whatever depends on a static row alone is computed once, here."""

    def __init__(self, statics: Path) -> None:
        def rows(name: str) -> Any:
            return pq.read_table(statics / f"{name}.parquet").to_pylist()

        self.carriers = {
            it["carrier"]: (
                it["mean_dep_delay"],
                it["sd_dep_delay"],
                it["mean_arr_delay"],
                it["late_rate"],
            )
            for it in rows("carrier_stats")
        }
        self.routes = {
            (it["origin"], it["dest"]): (
                it["n_flights"],
                it["n_late"],
                it["mean_air_time"],
                it["mean_arr_delay"],
            )
            for it in rows("route_stats")
        }
        self.planes = {
            it["tailnum"]: (
                None if it["year"] is None else 2013 - it["year"],
                it["manufacturer"][:6].lower(),
                ENGINE_SCORES.get(it["engine"], OTHER_ENGINE),
                it["seats"],
            )
            for it in rows("planes")
        }
        self.hours = {it["hour"]: it["mean_dep_delay"] for it in rows("hour_stats")}
        groups = defaultdict(list)
        for it in rows("history"):
            groups[it["dest"], it["month"]].append(it["arr_delay"])
        known = {key: [it for it in group if it is not None] for key, group in groups.items()}
        self.mean_delay = sum(map(sum, known.values())) / sum(map(len, known.values()))
        self.seasons = {
            key: (
                len(groups[key]),
                sum(it) / len(it) if it else self.mean_delay,
                max(it, default=None),
            )
            for key, it in known.items()
        }

    def infer_batch(self, requests: Iterable[Row]) -> list[Row]:
        return [row for row in map(self.infer, requests) if row is not None]

    def infer(self, f: Row) -> Row | None:
        distance, delay = f["distance"], f["dep_delay"]
        code = f["carrier"].strip(" ").upper()
        carrier = self.carriers.get(code)
        if carrier is None or distance < 100 or (delay is not None and delay >= 300):
            return None
        origin, dest, tail, hour, minute = (
            f["origin"],
            f["dest"],
            f["tailnum"],
            f["hour"],
            f["minute"],
        )
        mean_dep, sd_dep, mean_arr, late_rate = carrier
        flown, late, air_time, route_arr = self.routes.get((origin, dest), (None, 0, None, None))
        age, maker, engine, seats = self.planes.get(tail, (None, "other", OTHER_ENGINE, None))
        support, season, worst = self.seasons.get((dest, f["month"]), (0, self.mean_delay, None))
        hour_delay, arrival = self.hours.get(hour), f["sched_arr_time"]
        if delay is None:
            clipped, signed_log, z, surprise, tens, is_worst = 0.0, None, None, None, None, None
        else:
            clipped = -15.0 if delay < -15 else 180.0 if delay > 180 else delay
            signed_log = log(1 + delay) if delay >= 0 else -log(1 - delay)
            z = (delay - mean_dep) / sd_dep if sd_dep else None
            surprise = None if hour_delay is None else sqrt(abs(delay - hour_delay))
            tens, is_worst = round(delay / 10), None if worst is None else delay > worst
        if hour < 15:
            day_part = "morning" if hour < 10 else "midday"
        else:
            day_part = "evening" if hour < 20 else "night"
        speed = None if air_time is None else int(distance / air_time * 60 * 10 + 0.5) / 10
        route_arr = mean_arr if route_arr is None else route_arr
        return {
            "row_id": f["row_id"],
            "carrier_code": code,
            "flight_code": f"{code}{f['flight']}",
            "route_key": f"{origin}-{dest}".lower(),
            "tail_suffix": None if tail is None else tail[-2:],
            "dep_minute_of_day": hour * 60 + minute,
            "arr_minute_of_day": arrival // 100 * 60 + arrival % 100,
            "is_overnight": arrival < hour * 100 + minute,
            "day_part": day_part,
            "hour_mean_dep_delay": hour_delay,
            "log_distance": log(distance),
            "distance_km": distance * KILOMETRES,
            "typical_speed_mph": speed,
            "dep_delay_missing": delay is None,
            "dep_delay_clipped": clipped,
            "dep_delay_signed_log": signed_log,
            "dep_delay_z": z,
            "dep_delay_surprise": surprise,
            "dep_delay_tens": tens,
            "carrier_late_rate": late_rate,
            "is_new_route": flown is None,
            "route_late_rate": (late + 20 * late_rate) / ((flown or 0) + 20),
            "blended_delay": 0.5 * mean_arr + 0.3 * route_arr + 0.2 * (hour_delay or 0.0),
            "dest_season_delay": season,
            "dest_season_support": support,
            "worse_than_ever": is_worst,
            "plane_age": age,
            "maker": maker,
            "engine_score": engine,
            "seat_kilomiles": None if seats is None else seats * distance / 1000.0,
            "is_big_long_haul": distance > 2000 and (None if seats is None else seats >= 200),
        }
