"""The `riffle` command."""

import sys


def main() -> int:
    # A hook runs around every tool call, and must not pay for click.
    if sys.argv[1:2] == ["hook"]:
        from . import hook

        return hook.main(sys.argv[2:])

    if sys.argv[1:] == ["mcp"]:  # nor must the MCP relay, which each session starts
        from . import mcp_relay

        return mcp_relay.main()

    from . import cli

    return cli.main(sys.argv[1:])
