-- Random programs that get hot, and then break what speculative code takes for granted.
--
--   usage: main.lua FIRST_SEED COUNT [show]
--
-- It prints a checksum for each seed, which is the same under any correct Lua 5.4. `show` prints the sources too.
-- A program is `world.lua`, a few functions from `statements.lua`, and some of `upsets.lua`.
local folder = arg[0]:match("(.-)[^/\\]*$")
local statements, upsets = dofile(folder .. "statements.lua"), dofile(folder .. "upsets.lua")
local world = assert(io.open(folder .. "world.lua")):read("a")

local FUNCTIONS, UPSETS = 5, 10

local function pick(list) return list[math.random(#list)] end

local expand

-- `at` says where the text goes: `rank` is the function's number, and `depth` that of the blocks around.
local holes = {
  n = function() return "n" .. math.random(4) end,
  o = function() return "o" .. math.random(2) end,
  l = function() return "l" .. math.random(2) end,
  digit = function() return tostring(math.random(3)) end,
  two = function() return tostring(math.random(2)) end,
  field = function() return pick { "x", "x", "y", "y", "z" } end,
  small = function() return tostring(math.random(9)) end,
  operator = function() return pick { "+", "+", "-", "*", "+", "-" } end,
  comparison = function() return pick { "<", "<=", ">", "==", "~=" } end,
  shared = function() return pick { "up1", "up2", "G1", "G2", "W.a", "W.b" } end,
  odd = function() return pick { "0.5", "2.0", "-3.25", "math.maxinteger", "'7'", "boxed(3)", "0", "2^53", "nil", "false" } end,
  callee = function(at) return at.rank == 1 and "leaf" or pick { "f", "f", "W.f" } .. math.random(at.rank - 1) end,
  operand = function(at) return expand(pick { "$n", "$n", "$n", "$small", "1.5" }, at) end,
  step = function(at) return expand(pick(statements.steps), at) end,
  arguments = function(at)
    local list = {}
    for i = 1, pick { 1, 2, 2, 3, 6 } do list[i] = expand("$operand", at) end
    if at.is_vararg and math.random(3) == 1 then list[#list + 1] = "..." end
    return table.concat(list, ", ")
  end,
  block = function(at)
    local inner, lines = { rank = at.rank, depth = at.depth + 1, is_vararg = at.is_vararg }, {}
    for i = 1, math.random(at.depth == 0 and 7 or 3) do
      local kind = pick { "plain", "plain", "plain", "temporaries", "calls", at.depth < 2 and "blocks" or "plain" }
      if at.is_vararg and math.random(6) == 1 then kind = "varargs" end
      lines[i] = expand(pick(statements[kind]), inner)
    end
    return "\n" .. table.concat(lines, ";\n") .. "\n"
  end,
}

function expand(template, at)
  return (template:gsub("%$(%a+)", function(hole) return holes[hole](at) end))
end

local function source_of(seed)
  math.randomseed(seed)
  local lines = { world }
  for rank = 1, FUNCTIONS do
    local at = { rank = rank, depth = 0, is_vararg = math.random(3) == 1 }
    lines[#lines + 1] = ("function f%d(n1, n2%s)"):format(rank, at.is_vararg and ", ..." or "")
    lines[#lines + 1] = expand(statements.opening .. " $block " .. pick(statements.endings), at)
    lines[#lines + 1] = ("end W.f%d = f%d"):format(rank, rank)
  end
  for _ = 1, UPSETS do
    local upset = expand(pick(upsets), { rank = 1 })
    lines[#lines + 1] = ("plan(%d, %s, function() %s end)"):format(math.random(10, 120), math.random(3) > 1, upset)
  end
  lines[#lines + 1] = ("return run(f%d, f%d)"):format(FUNCTIONS, FUNCTIONS - 1)
  return table.concat(lines, "\n")
end

local first, count = math.tointeger(arg[1]), math.tointeger(arg[2])
for seed = first, first + count - 1 do
  local source = source_of(seed)
  if arg[3] == "show" then print(source) end
  print(seed, assert(load(source, "=program"))())
end
