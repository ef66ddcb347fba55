package dev.serai.engine.redis;

import dev.serai.engine.Position;

/**
 * Identifies a stream up to one entry. Redis can give a lost entry's id to another entry, so the id alone is not enough. The text is
 * like {@code 1700000000000-3:8812:9f86d081}.
 *
 * @param id the stream's last generated id
 * @param count the number of entries that had ever been added to the stream
 * @param digest a digest of the entry with that id, or an empty text if the stream had no such entry
 */
record RedisAnchor(String id, long count, String digest) {
    /** The beginning, which every stream retains. */
    static final RedisAnchor ORIGIN = new RedisAnchor("0-0", 0, "");

    /**
     * Lua functions for the stream {@code KEYS[1]}. {@code retains} returns whether the stream continues an anchor's history. A missing
     * entry counts as retained if the stream's counters show that a client has trimmed or deleted it.
     */
    static final String FUNCTIONS = """
            local function streamInfo()
              if redis.call('EXISTS', KEYS[1]) == 0 then return {length = 0, added = 0, lastId = '0-0'} end
              local info, list = {}, redis.call('XINFO', 'STREAM', KEYS[1])
              for i = 1, #list, 2 do info[list[i]] = list[i + 1] end
              info.added, info.lastId = info['entries-added'], info['last-generated-id']
              info.firstId = info.length > 0 and info['first-entry'][1]
              return info
            end
            local function isBefore(a, b)
              local function padded(digits) return ('0'):rep(20 - #digits) .. digits end
              return a:gsub('%d+', padded) < b:gsub('%d+', padded)
            end
            local function digestOf(entry)
              local text = table.concat(entry[2], ' ')
              return redis.sha1hex(#text > 2048 and #text .. text:sub(1, 1024) .. text:sub(-1024) or text):sub(1, 8)
            end
            local function anchorOf(info)
              local last = info['last-entry']
              return info.lastId .. ':' .. info.added .. ':' .. (last and last[1] == info.lastId and digestOf(last) or '')
            end
            local function retains(anchor)
              local id, count, digest = anchor:match('(.-):(.-):(.*)')
              local entry = redis.call('XRANGE', KEYS[1], id, id)[1]
              if entry then return digestOf(entry) == digest end
              local info = streamInfo()
              if info.added < tonumber(count) or isBefore(info.lastId, id) then return false end
              if info.length == 0 or isBefore(id, info.firstId) then return info.added - info.length >= tonumber(count) end
              return digest == '' or not isBefore(info['max-deleted-entry-id'], id)
            end
            """;

    static RedisAnchor parse(String text) {
        String[] parts = text.split(":", -1);
        return new RedisAnchor(parts[0], Long.parseLong(parts[1]), parts[2]);
    }

    Position position() {
        return RedisEntries.position(id);
    }

    /** Returns the position after the entry. */
    Position end() {
        return RedisEntries.plus(position(), 1);
    }

    @Override
    public String toString() {
        return id + ":" + count + ":" + digest;
    }
}
