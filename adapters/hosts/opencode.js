// Riffle's plug-in for OpenCode. `riffle setup opencode` writes it, and `--remove` takes it out.
// It passes what happens to `riffle hook opencode`, and the answers back. It never throws.
import { execFile } from "node:child_process"

const riffle = __RIFFLE__
const TIMEOUT_MS = 5000

export const RifflePlugin = async ({ client, directory }) => {
  const created = new Set() // sessions that began in this process
  const origins = new Map() // session id -> the fields that name it in a payload
  const briefings = new Map() // session id -> its briefing, for the system prompt

  const lookUp = async (id) => {
    const parent = (await client.session.get({ path: { id } })).data?.parentID
    return parent ? { ...(await origin(parent)), agent_id: id } : { session_id: id }
  }

  const origin = (id) => {
    if (!origins.has(id)) origins.set(id, lookUp(id).catch(() => ({ session_id: id })))
    return origins.get(id)
  }

  const run = (payload) =>
    new Promise((resolve) => {
      const [program, ...words] = riffle.hook
      const options = { env: { ...process.env, ...riffle.environment }, timeout: TIMEOUT_MS }
      const child = execFile(program, words, options, (_, stdout) => resolve(stdout))
      child.stdin.on("error", () => {}).end(JSON.stringify(payload))
    })

  const hook = async (event, id, fields) => {
    try {
      const payload = { hook_event_name: event, cwd: directory, ...(await origin(id)), ...fields }
      const { context, systemMessage: message } = JSON.parse((await run(payload)) || "{}")
      if (message) client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
      return context
    } catch {
      return undefined
    }
  }

  const brief = (id, source) => briefings.set(id, hook("SessionStart", id, { source }))

  const briefing = (id) => {
    if (!briefings.has(id)) brief(id, created.has(id) ? "startup" : "resume")
    return briefings.get(id)
  }

  return {
    config: async (config) => {
      const server = { type: "local", command: riffle.mcp, environment: riffle.environment }
      config.mcp = { riffle: server, ...config.mcp }
    },

    event: async ({ event: { type, properties } }) => {
      const part = properties?.part
      if (type === "session.created") created.add(properties.info.id)
      if (type === "session.compacted") brief(properties.sessionID, "compact")
      // A tool that throws has no `tool.execute.after`.
      if (part?.type === "tool" && part.state.status === "error") {
        await hook("ToolError", part.sessionID, { part })
      }
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await briefing(sessionID))
      if (text) system.push(text)
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      await briefing(sessionID)
      const text = await hook("Prompt", sessionID, { message_id: message.id, parts: parts.filter(isText) })
      const last = parts.at(-1)
      if (!text || !last) return
      // Parts are ordered by their ids.
      parts.push({ id: `${last.id}r`, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      if (!riffle.tools.includes(tool) || typeof result?.output !== "string") return
      const { output, metadata } = result
      const state = { status: "completed", input: args, output, metadata: { exit: metadata?.exit } }
      const text = await hook("ToolResult", sessionID, { part: { tool, callID, state } })
      if (text) result.output += `\n\n${text}`
    },
  }
}

const isText = (part) => part.type === "text"
