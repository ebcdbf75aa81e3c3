// Written by `reflexion install` (512ea492). An edited copy is kept.
// Hands OpenCode's events to `reflexion hook opencode`. 1.x uses `server`, and 2.x uses `setup`.
import { execFile } from "node:child_process"

const PROGRAM = ["reflexion"]
const SHELLS = ["bash", "shell"]
const EDITORS = ["edit", "multiedit", "write", "apply_patch", "patch"]
const READER = "read"
const REMEMBER = /reflexion.*remember$/
const HOOK_TIMEOUT_MS = 10000
const STOP_TIMEOUT_MS = 600000
const OURS = /reflexion/
const { HOME, PATH } = process.env
const SEARCH = `${PATH}:${HOME}/.local/share/reflexion/bin:${HOME}/.local/bin`
const CONNECT_POLL_MS = 100
const MAX_CONNECT_POLLS = 100

// Never rejects: a throw would end the run, or replace a command's output.
function hook(payload) {
  return new Promise((resolve, reject) => {
    const words = [...PROGRAM.slice(1), "hook", "opencode"]
    const timeout = payload.hook_event_name.endsWith("Stop") ? STOP_TIMEOUT_MS : HOOK_TIMEOUT_MS
    const options = { cwd: payload.cwd, timeout, env: { ...process.env, PATH: SEARCH } }
    const child = execFile(PROGRAM[0], words, options, (error, out) =>
      error ? reject(error) : resolve(out),
    )
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
    .then((out) => JSON.parse(out))
    .then(({ hookSpecificOutput, ...rest }) => ({ ...hookSpecificOutput, ...rest }))
    .catch(() => ({}))
}

// A subagent is named as in Claude Code: by the person's session, and an id of its own.
async function identify(session, parentOf) {
  try {
    let root = session
    for (let parent = await parentOf(root); parent; parent = await parentOf(root)) root = parent
    return root === session ? { session_id: session } : { session_id: root, agent_id: session }
  } catch {
    return { session_id: session, agent_id: session } // in doubt, its prompts are no person's
  }
}

// `host` has the two things that differ by version: `parentOf(session)` and `show(session, text)`.
function hooks(cwd, host) {
  const identities = new Map()
  const started = new Set()
  const compacted = new Set()

  function identity(session) {
    if (!identities.has(session)) identities.set(session, identify(session, host.parentOf))
    return identities.get(session)
  }

  async function send(session, hook_event_name, fields) {
    const reply = await hook({ cwd, ...(await identity(session)), hook_event_name, ...fields })
    if (reply.systemMessage) await host.show(session, reply.systemMessage).catch(() => {})
    return reply
  }

  async function start(session) {
    if (started.has(session)) return {}
    started.add(session)
    const { agent_id } = await identity(session)
    const source = compacted.delete(session) ? "compact" : "startup"
    return send(session, agent_id ? "SubagentStart" : "SessionStart", { source })
  }

  return {
    async prompt(session, prompt) {
      const replies = [await start(session), await send(session, "UserPromptSubmit", { prompt })]
      return contextOf(replies)
    },
    async before(session, tool_name, tool_input) {
      if (![...SHELLS, ...EDITORS].includes(tool_name) && !OURS.test(tool_name)) return
      const reply = await send(session, "PreToolUse", { tool_name, tool_input })
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },
    async after(session, tool_name, tool_input, output, exit_code) {
      if (![...SHELLS, ...EDITORS, READER].includes(tool_name) && !REMEMBER.test(tool_name)) return
      const again = compacted.has(session) ? await start(session) : {}
      const tool_response = SHELLS.includes(tool_name) ? { output, exit_code } : {}
      const reply = await send(session, "PostToolUse", { tool_name, tool_input, tool_response })
      return contextOf([again, reply])
    },
    // Returns what the agent must answer before it stops, if anything.
    async stop(session) {
      const { agent_id } = await identity(session)
      return (await send(session, agent_id ? "SubagentStop" : "Stop")).reason
    },
    // The rules then come again, with the next prompt or the next tool's result.
    forget(session) {
      started.delete(session)
      compacted.add(session)
    },
  }
}

// 2.x connects to MCP servers in the background, so a first prompt would go out without our tools.
async function untilConnected(context) {
  for (let poll = 0; poll < MAX_CONNECT_POLLS; poll++) {
    const server = (await context.mcp.list()).data.find(({ name }) => name === "reflexion")
    if (!["pending", "connected"].includes(server?.status.status)) return
    if ((await context.tool.list()).some((tool) => REMEMBER.test(tool.id))) return
    await new Promise((resolve) => setTimeout(resolve, CONNECT_POLL_MS))
  }
}

// 1.x has no hook before a stop. So an agent that has finished is sent the question as a prompt.
function stops(client, on) {
  const finished = new Map() // each session's last message, if that ended a turn with no error

  async function ask(id) {
    const { agent, providerID, modelID, variant } = finished.get(id) ?? {}
    const text = finished.delete(id) && (await on.stop(id))
    if (!text) return
    const parts = [{ type: "text", text, synthetic: true }]
    const body = { agent, model: { providerID, modelID }, variant, parts }
    return textOf((await client.session.prompt({ path: { id }, body })).data?.parts)
  }

  return {
    note(message) {
      if (message.role !== "assistant") return
      const isEnd = message.finish === "stop" && !message.error && !message.summary
      if (isEnd) finished.set(message.sessionID, message)
      else finished.delete(message.sessionID)
    },
    ask: (id) => ask(id).catch(() => {}),
  }
}

const contextOf = (replies) =>
  replies.flatMap((reply) => reply.additionalContext || []).join("\n\n")

const textOf = (parts) =>
  (Array.isArray(parts) ? parts : [])
    .filter((part) => part?.type === "text" && !part.synthetic)
    .map((part) => part.text)
    .join("\n")

export default {
  id: "reflexion",

  async server({ client, directory }) {
    if (process.env.REFLEXION_IN_RUN) return {}
    const parentOf = async (id) => (await client.session.get({ path: { id } })).data.parentID
    const on = hooks(directory, {
      parentOf,
      show: async (_, message) => client.tui.showToast({ body: { message, variant: "info" } }),
    })
    const stop = stops(client, on)
    return {
      async event({ event: { type, properties } }) {
        if (type === "message.updated") stop.note(properties.info)
        if (type === "session.compacted") on.forget(properties.sessionID)
        if (type !== "session.idle") return
        // A subagent is asked below, while its parent still waits for it.
        const isSubagent = await parentOf(properties.sessionID).catch(() => true)
        if (!isSubagent) await stop.ask(properties.sessionID)
      },
      async "chat.message"({ sessionID }, { message, parts }) {
        const text = await on.prompt(sessionID, textOf(parts))
        if (!text || !message?.id) return
        // Parts are sorted by id, and this one belongs after the user's own.
        const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}r`
        parts.push({ type: "text", text, synthetic: true, id, sessionID, messageID: message.id })
      },
      "tool.execute.before": ({ sessionID, tool }, { args }) => on.before(sessionID, tool, args),
      async "tool.execute.after"({ sessionID, tool, args }, result) {
        const text =
          tool === "task"
            ? await stop.ask(result?.metadata?.sessionId)
            : await on.after(sessionID, tool, args, result?.output, result?.metadata?.exit)
        if (text) result.output += `\n\n${text}`
      },
    }
  },

  async setup(context) {
    if (process.env.REFLEXION_IN_RUN || !context.tool) return // 1.x calls this too
    const on = hooks(context.location?.directory ?? process.cwd(), {
      parentOf: async (sessionID) => (await context.session.get({ sessionID })).parentID,
      show: async (sessionID, text) =>
        context.session.synthetic({ sessionID, text, description: text, resume: false }),
    })
    let connected
    await context.session.hook("prompt", async (event) => {
      connected ??= untilConnected(context).catch(() => {})
      const text = await on.prompt(event.sessionID, event.prompt?.text)
      await connected
      if (text) event.prompt.text += `\n\n${text}`
    })
    await context.session.hook("compaction", async ({ sessionID }) => on.forget(sessionID))
    await context.session.hook("experimental.idle", async ({ sessionID }) => {
      const text = await on.stop(sessionID)
      if (text) await context.session.synthetic({ sessionID, text }).catch(() => {})
    })
    await context.tool.hook("execute.before", (event) =>
      on.before(event.sessionID, event.tool, event.input),
    )
    await context.tool.hook("execute.after", async (event) => {
      const { sessionID, tool, input, result } = event
      if (!Array.isArray(result?.content) || result.metadata?.status === "running") return
      const output = result.output?.output ?? textOf(result.content)
      const text = await on.after(sessionID, tool, input, output, result.metadata?.exit)
      if (text) event.result = { ...result, content: [...result.content, { type: "text", text }] }
    })
  },
}
