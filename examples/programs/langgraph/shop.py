"""What both forms share: the call to the payment service, the record of it, and an agent that resumes its thread."""

import os

import httpx
import psycopg
from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres import PostgresSaver

DATABASE_URL = os.environ["DATABASE_URL"]


def charge(order: int, key: str | None = None) -> str:
    headers = {"Idempotency-Key": key} if key else {}
    reply = httpx.post(f"{os.environ['PAY_URL']}/charges", json={"order": order}, headers=headers)
    return str(reply.raise_for_status().json()["id"])


def record(order: int, charge_id: str) -> None:
    with psycopg.connect(DATABASE_URL) as connection:
        connection.execute("INSERT INTO payments VALUES (%s, %s) ON CONFLICT DO NOTHING", (order, charge_id))


def run(tool: BaseTool, order: int) -> None:
    thread: RunnableConfig = {"configurable": {"thread_id": f"order-{order}"}}
    with PostgresSaver.from_conn_string(DATABASE_URL) as checkpointer:
        agent = create_agent(ChatOpenAI(model="any", streaming=True), [tool], checkpointer=checkpointer)
        # With no input, the agent goes on from its last checkpoint. "sync" saves each before the next step begins.
        if checkpointer.get(thread):
            agent.invoke(None, thread, durability="sync")
        else:
            agent.invoke({"messages": [{"role": "user", "content": f"Pay order {order}."}]}, thread, durability="sync")
