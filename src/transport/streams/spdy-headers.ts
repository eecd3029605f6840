// SPDY/3 header blocks. All the blocks that one side sends make up a single zlib stream.
import { constants, createInflate, deflateSync } from 'node:zlib';
import { uint32 } from '../uint32.ts';

/** Names are in lower case. */
export type SpdyHeaders = ReadonlyMap<string, string>;

const MAX_BLOCK_BYTES = 65_535;

const DICTIONARY_WORDS = `options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language,\
accept-ranges,age,allow,authorization,cache-control,connection,content-base,content-encoding,content-language,\
content-length,content-location,content-md5,content-range,content-type,date,etag,expect,expires,from,host,if-match,\
if-modified-since,if-none-match,if-range,if-unmodified-since,last-modified,location,max-forwards,pragma,\
proxy-authenticate,proxy-authorization,range,referer,retry-after,server,te,trailer,transfer-encoding,upgrade,\
user-agent,vary,via,warning,www-authenticate,method,get,status,200 OK,version,HTTP/1.1,url,public,set-cookie,\
keep-alive,origin`;
const DICTIONARY_TAIL = `100101201202205206300302303304305306307402405406407408409410411412413414415416417502504505\
203 Non-Authoritative Information204 No Content301 Moved Permanently400 Bad Request401 Unauthorized403 Forbidden\
404 Not Found500 Internal Server Error501 Not Implemented503 Service Unavailable\
Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec 00:00:00 Mon, Tue, Wed, Thu, Fri, Sat, Sun, GMT\
chunked,text/html,image/png,image/jpg,image/gif,application/xml,application/xhtml+xml,text/plain,text/javascript,\
publicprivatemax-age=gzip,deflate,sdchcharset=utf-8charset=iso-8859-1,utf-,*,enq=0.`;

/** The 1,423 bytes that the protocol primes zlib with. */
const DICTIONARY = Buffer.concat([...DICTIONARY_WORDS.split(',').flatMap(counted), Buffer.from(DICTIONARY_TAIL)]);
/** Two bytes of settings, and the dictionary's checksum. */
const ZLIB_PREAMBLE = deflateSync('', { dictionary: DICTIONARY }).subarray(0, 6);

function counted(text: string): Buffer[] {
  return [uint32(Buffer.byteLength(text)), Buffer.from(text)];
}

function storedBlock(bytes: Buffer): Buffer[] {
  const head = Buffer.alloc(5);
  head.writeUInt16LE(bytes.length, 1);
  head.writeUInt16LE(bytes.length ^ 0xffff, 3);
  return [head, bytes];
}

/** Writes deflate's uncompressed blocks: our few headers gain nothing from a compressor, and this needs no waiting. */
export class HeaderEncoder {
  #started = false;

  encode(headers: SpdyHeaders): Buffer {
    const preamble = this.#started ? [] : [ZLIB_PREAMBLE];
    this.#started = true;
    const block = Buffer.concat([uint32(headers.size), ...[...headers].flat().flatMap(counted)]);
    // An empty block makes the reader hand over what it has.
    return Buffer.concat([...preamble, ...storedBlock(block), ...storedBlock(Buffer.alloc(0))]);
  }
}

export class HeaderDecoder {
  readonly #zlib = createInflate({ dictionary: DICTIONARY, flush: constants.Z_SYNC_FLUSH }).on('error', () => {});

  /** One block at a time, in the order of their arrival. */
  decode(compressed: Buffer): Promise<SpdyHeaders> {
    const zlib = this.#zlib;
    const chunks: Buffer[] = [];
    let size = 0;
    const collect = (): void => {
      for (let chunk: Buffer | null; size <= MAX_BLOCK_BYTES && (chunk = zlib.read()); size += chunk.length) {
        chunks.push(chunk);
      }
      if (size > MAX_BLOCK_BYTES) zlib.destroy(new Error('a SPDY header block is too large'));
    };
    return new Promise<Buffer>((resolve, reject) => {
      zlib.on('readable', collect).on('error', reject);
      zlib.write(compressed, (error) => {
        collect();
        zlib.off('readable', collect);
        if (error ?? zlib.errored) return reject(error ?? zlib.errored);
        zlib.off('error', reject);
        resolve(Buffer.concat(chunks));
      });
    }).then(parseBlock);
  }

  close(): void {
    this.#zlib.destroy();
  }
}

function parseBlock(block: Buffer): SpdyHeaders {
  let at = 4;
  const text = (): string => {
    const start = at + 4;
    at = start + block.readUInt32BE(at);
    return block.toString('utf8', start, at);
  };
  const headers = new Map<string, string>();
  for (let left = block.readUInt32BE(0); left > 0; left--) headers.set(text().toLowerCase(), text());
  return headers;
}
