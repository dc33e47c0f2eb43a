// OpenCode has no hook commands, so this plugin runs memvault's, with Claude Code's events and names for tools.
// `memvault install` writes it, with COMMAND above.
import { execFile } from "node:child_process"

const TOOLS = { bash: "Bash", read: "Read", write: "Write", edit: "Edit", apply_patch: "Edit" }
const ARGUMENTS = {
  filePath: "file_path",
  oldString: "old_string",
  newString: "new_string",
  replaceAll: "replace_all",
  patchText: "patch",
}

export const Memvault = async ({ directory }) => {
  const parents = new Map() // A subagent's session -> the chat that started it.
  const briefs = new Map() // A session -> what it was given at its start.
  const recalled = new Map() // A tool call -> what to add to its result.

  // It resolves to {} whatever goes wrong, so that a dead memvault cannot stop a chat.
  const run = (hook, session, fields = {}) =>
    new Promise((resolve) => {
      const child = execFile(COMMAND[0], [...COMMAND.slice(1), hook], { timeout: 30000 }, (_, reply) => {
        resolve(reply)
      })
      const chat = parents.has(session) ? { session_id: parents.get(session), agent_id: session } : { session_id: session }
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ ...chat, cwd: directory, ...fields }))
    })
      .then((reply) => JSON.parse(reply).hookSpecificOutput ?? {})
      .catch(() => ({}))

  const start = async (session, source) => {
    const reply = await run(parents.has(session) ? "subagent-start" : "session-start", session, { source })
    briefs.set(session, reply.additionalContext)
  }

  return {
    event: async ({ event }) => {
      const { info, sessionID } = event.properties ?? {}
      if (event.type === "session.created" && info?.parentID) parents.set(info.id, info.parentID)
      if (event.type === "session.compacted") await start(sessionID, "compact")
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!briefs.has(sessionID)) await start(sessionID, "startup")
      const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n")
      const text = (await run("prompt", sessionID, { prompt })).additionalContext
      const id = `prt_${message.id.slice(4)}memvault`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const brief = briefs.get(sessionID)
      if (brief && !system.includes(brief)) system.push(brief)
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      await run("pre-compact", sessionID)
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!TOOLS[tool] && !tool.startsWith("memvault_")) return
      const given = Object.entries(args ?? {}).map(([name, value]) => [ARGUMENTS[name] ?? name, value])
      const reply = await run("pre-tool", sessionID, { tool_name: TOOLS[tool] ?? tool, tool_input: Object.fromEntries(given) })
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
      if (reply.additionalContext) recalled.set(callID, reply.additionalContext)
    },
    "tool.execute.after": async ({ callID }, result) => {
      if (recalled.has(callID)) result.output += `\n\n${recalled.get(callID)}`
      recalled.delete(callID)
    },
    dispose: async () => {
      const [last] = [...briefs.keys()].filter((session) => !parents.has(session)).slice(-1)
      if (last) await run("session-end", last)
    },
  }
}
