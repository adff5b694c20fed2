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

    if sys.argv[1:2] == ["recall"]:  # nor a search, which a person waits for
        from . import quick_recall

        try:
            if quick_recall.main(sys.argv[2:]):
                return 0
        except KeyboardInterrupt:
            return 130
        except OSError:  # such as a closed pipe; the full command words it
            pass

    from . import cli

    return cli.main(sys.argv[1:])
