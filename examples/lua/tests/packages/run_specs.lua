-- Runs the spec files in its arguments. It stands in for busted, which needs modules in C.
local passed, failed = 0, 0
local group, cleanups

local function attempt(name, body)
  local ok, problem = xpcall(body, function(cause) return debug.traceback(tostring(cause), 2) end)
  if not ok then
    failed = failed + 1
    print(("FAILED%s\n%s"):format(name, problem))
  end
  return ok
end

local function run_all(hooks)
  for _, hook in ipairs(hooks) do hook() end
end

local function copy(list) return table.move(list, 1, #list, 1, {}) end

assert = require("luassert")
spy = require("luassert.spy")

function describe(name, body)
  local outer = group
  group = {
    name = outer.name .. " " .. name,
    before = copy(outer.before),
    after = copy(outer.after),
    last = {},
  }
  attempt(group.name, body)
  run_all(group.last)
  group = outer
end

function it(name, body)
  cleanups = {}
  run_all(group.before)
  if attempt(group.name .. " " .. name, body) then passed = passed + 1 end
  run_all(cleanups)
  run_all(group.after)
end

function setup(hook) hook() end
function teardown(hook) table.insert(group.last, hook) end
function before_each(hook) table.insert(group.before, hook) end
function after_each(hook) table.insert(group.after, 1, hook) end
function finally(hook) table.insert(cleanups, hook) end
function pending() end

group = { name = "", before = {}, after = {} }
for _, path in ipairs(arg) do
  describe(path, function() dofile(path) end)
end
print(("%d passed, %d failed"):format(passed, failed))
os.exit(failed == 0 and passed > 0)
