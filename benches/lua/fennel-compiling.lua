-- A real compiler: Fennel compiles some of its own source. `scripts/lua-fetch.sh` gets it.
local scale = tonumber(arg and arg[1]) or 1
local packages = arg and arg[2] or (os.getenv("OPFORGE_CACHE") or "target/cache") .. "/lua-packages"
package.path = packages .. "/usr/share/lua/5.4/?.lua"
local fennel = require("fennel")

local sources = {}
for i, name in ipairs({ "parser", "view", "friend", "utils" }) do
  local file = assert(io.open(packages .. "/fennel/src/fennel/" .. name .. ".fnl"))
  sources[i] = file:read("*a")
  file:close()
end

local lines = 0
for round = 1, math.ceil(15 * scale) do
  local compiled = fennel.compileString(sources[round % #sources + 1], { allowedGlobals = false })
  lines = lines + select(2, compiled:gsub("\n", ""))
end
print(lines)
