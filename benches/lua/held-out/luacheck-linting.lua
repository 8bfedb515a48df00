-- A real linter: Luacheck checks some of its own source. `scripts/lua-fetch.sh` gets it.
local scale = tonumber(arg and arg[1]) or 1
local packages = arg and arg[2] or (os.getenv("OPFORGE_CACHE") or "target/cache") .. "/lua-packages"
local root = packages .. "/luacheck/src/"
package.path = root .. "?.lua;" .. root .. "?/init.lua"
local luacheck = require("luacheck")

local sources = {}
for i, name in ipairs({ "parser", "lexer", "filter", "stages/linearize", "options", "format" }) do
  local file = assert(io.open(root .. "luacheck/" .. name .. ".lua"))
  sources[i] = file:read("*a")
  file:close()
end

-- Strict enough that there is something to report.
local options = { std = "none", max_line_length = 80, max_cyclomatic_complexity = 5 }
local sum = 0
for round = 1, math.ceil(27 * scale) do
  local report = luacheck.check_strings({ sources[round % #sources + 1] }, options)
  for _, warning in ipairs(report[1]) do
    sum = sum + warning.line + #luacheck.get_message(warning)
  end
end
print(sum)
