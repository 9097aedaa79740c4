"""The official MCP client, on `radio-dm-gateway mcp`."""

import json

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client


def connect(binary, *flags, mode="auto", **variables):
    server = StdioServerParameters(command=str(binary), args=["mcp", *map(str, flags)], env=variables)
    return Client(stdio_client(server), mode=mode)


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    fields = json.loads(result.content[0].text)
    assert result.is_error == ("error" in fields)
    return fields
