"""The yardstick: FastAPI routes that only parse the bodies that driftnose gets."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Vectors(BaseModel):
    features: list[list[float]]


class Reading(BaseModel):
    features: list[float]


class Readings(BaseModel):
    readings: list[Reading]


@app.post("/predict")
async def predict(body: Vectors):
    return None


@app.post("/readings")
async def readings(body: Readings):
    return None


@app.get("/healthz")
async def healthz():
    return None
