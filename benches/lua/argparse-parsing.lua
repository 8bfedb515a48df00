-- Two real libraries: argparse reads command lines and writes help, and inspect prints what it has read.
-- `scripts/lua-fetch.sh` gets them.
local scale = tonumber(arg and arg[1]) or 1
local packages = arg and arg[2] or (os.getenv("OPFORGE_CACHE") or "target/cache") .. "/lua-packages"
package.path = packages .. "/lua-argparse/src/?.lua;" .. packages .. "/lua-inspect/?.lua"
local argparse, inspect = require("argparse"), require("inspect")

local function backup_tool()
  local parser = argparse("backup", "Keeps copies of folders.")
  parser:flag("-v --verbose", "Say more."):count("0-3")
  parser:option("-j --jobs", "Files at once.", "4"):convert(tonumber)
  for _, verb in ipairs({ "save", "restore", "compare" }) do
    local command = parser:command(verb, "What to do with the folders: " .. verb .. " them.")
    command:argument("folders", "Where to look."):args("+")
    command:option("-x --exclude", "A pattern to leave out."):count("*")
    command:mutex(command:flag("--fast", "Trust dates."), command:flag("--careful", "Read every byte."))
  end
  return parser
end

local size = 0
for round = 1, math.ceil(600 * scale) do
  local parser = backup_tool()
  size = size + #parser:get_help()
  for _, verb in ipairs({ "save", "restore", "compare", "forget" }) do
    local words = { "-vv", "--jobs=" .. round, verb, "-x", "*.tmp", "--fast", "home", "work" .. round }
    size = size + #inspect({ parser:pparse(words) })
  end
end
print(size)
