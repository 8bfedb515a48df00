-- dkjson's suite prints its complaints among a few remarks, and succeeds either way.
local remarks = { "encoded as:", "is converted to:", "could not switch to locale" }
local show, remarked, complaints = print, 0, 0

function print(first, ...)
  show(first, ...)
  for _, remark in ipairs(remarks) do
    if tostring(first):find(remark, 1, true) then
      remarked = remarked + 1
      return
    end
  end
  complaints = complaints + 1
end

assert(loadfile(arg[1]))("dkjson")
os.exit(complaints == 0 and remarked > 0)
