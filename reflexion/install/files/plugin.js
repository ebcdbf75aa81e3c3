// Hands OpenCode's events to `reflexion hook opencode`. 1.x uses `server`, and 2.x uses `setup`.
import { execFile } from "node:child_process"

const PROGRAM = ["reflexion"]
const SHELLS = ["bash", "shell"]
const EDITORS = ["edit", "multiedit", "write", "apply_patch", "patch"]
const REMEMBER = /reflexion.*remember$/
const HOOK_TIMEOUT_MS = 10000
const CONNECT_POLL_MS = 100
const MAX_CONNECT_POLLS = 100

// Never rejects: a throw would end the run, or replace a command's output.
function hook(payload) {
  return new Promise((resolve, reject) => {
    const words = [...PROGRAM.slice(1), "hook", "opencode"]
    const options = { cwd: payload.cwd, timeout: HOOK_TIMEOUT_MS }
    const child = execFile(PROGRAM[0], words, options, (error, out) =>
      error ? reject(error) : resolve(out),
    )
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
    .then((out) => JSON.parse(out))
    .then(({ hookSpecificOutput, systemMessage }) => ({ ...hookSpecificOutput, systemMessage }))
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

  function identity(session) {
    if (!identities.has(session)) identities.set(session, identify(session, host.parentOf))
    return identities.get(session)
  }

  async function send(session, hook_event_name, fields) {
    return hook({ cwd, ...(await identity(session)), hook_event_name, ...fields })
  }

  async function start(session) {
    if (started.has(session)) return {}
    started.add(session)
    const { agent_id } = await identity(session)
    return send(session, agent_id ? "SubagentStart" : "SessionStart")
  }

  return {
    async prompt(session, prompt) {
      const replies = [await start(session), await send(session, "UserPromptSubmit", { prompt })]
      return replies.flatMap((reply) => reply.additionalContext || []).join("\n\n")
    },
    async before(session, tool_name, tool_input) {
      if (![...SHELLS, ...EDITORS].includes(tool_name) && !REMEMBER.test(tool_name)) return
      const reply = await send(session, "PreToolUse", { tool_name, tool_input })
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },
    async after(session, tool_name, tool_input, output, exit_code) {
      if (!SHELLS.includes(tool_name) && !REMEMBER.test(tool_name)) return
      const call = { tool_name, tool_input, tool_response: { output, exit_code } }
      const reply = await send(session, "PostToolUse", call)
      if (reply.systemMessage) await host.show(session, reply.systemMessage).catch(() => {})
      return reply.additionalContext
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

const textOf = (parts) =>
  (Array.isArray(parts) ? parts : [])
    .filter((part) => part?.type === "text" && !part.synthetic)
    .map((part) => part.text)
    .join("\n")

export default {
  id: "reflexion",

  async server({ client, directory }) {
    if (process.env.REFLEXION_IN_RUN) return {}
    const on = hooks(directory, {
      parentOf: async (id) => (await client.session.get({ path: { id } })).data.parentID,
      show: async (_, message) => client.tui.showToast({ body: { message, variant: "info" } }),
    })
    return {
      async "chat.message"({ sessionID }, { message, parts }) {
        const text = await on.prompt(sessionID, textOf(parts))
        if (!text || !message?.id) return
        // Parts are sorted by id, and this one belongs after the user's own.
        const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}r`
        parts.push({ type: "text", text, synthetic: true, id, sessionID, messageID: message.id })
      },
      "tool.execute.before": ({ sessionID, tool }, { args }) => on.before(sessionID, tool, args),
      async "tool.execute.after"({ sessionID, tool, args }, result) {
        const text = await on.after(sessionID, tool, args, result?.output, result?.metadata?.exit)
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
