-- wrk's script for serving_http.py: send the calls in a file in turn, and check the status and body of every answer.
-- wrk does not tell which call an answer is for, so each must be right for one of them.

local calls, at, sizes, ids, threads = {}, 0, {}, {}, {}
wrong, created, distinct, example = 0, 0, 0, ""

function setup(thread) threads[#threads + 1] = thread end

function init(arguments)
  for line in io.lines(arguments[1]) do
    local method, target, sandbox, size, body = line:match("^(.-)\t(.-)\t(.-)\t(.-)\t(.*)$")
    local headers = {["Content-Type"] = body ~= "" and "application/json" or nil}
    headers["X-Envbuild-Sandbox"] = sandbox ~= "" and sandbox or nil
    calls[#calls + 1] = wrk.format(method, target, headers, body ~= "" and body or nil)
    sizes[(method == "POST" and 201 or 200) .. " " .. size] = true
  end
end

function request()
  at = at % #calls + 1
  return calls[at]
end

-- A title ends with its to-do's id in brackets, unless the to-do is new.
local function is_right(status, body)
  local size = 0
  for todo in body:gmatch("%b{}") do
    local id, title = todo:match('"id":%s*(%d+)'), todo:match('"title":%s*"(.-)"')
    if not (id and title and todo:find('"done":%s*[tf]')) then return false end
    if status == 201 then
      if title ~= "New errand" then return false end
      created, distinct, ids[id] = created + 1, distinct + (ids[id] and 0 or 1), true
    elseif title:match("%((%d+)%)$") ~= id then
      return false
    end
    size = size + 1
  end
  return sizes[status .. " " .. size]
end

function response(status, _, body)
  if not is_right(status, body) then wrong, example = wrong + 1, status .. " " .. body:sub(1, 300) end
end

function done(summary)
  local thread, errors = threads[1], summary.errors
  local failed = thread:get("wrong") + errors.connect + errors.read + errors.write
  local counts = {summary.requests, summary.duration, failed, thread:get("created"), thread:get("distinct")}
  io.write("RESULT ", table.concat(counts, " "), " ", thread:get("example"), "\n")
end
