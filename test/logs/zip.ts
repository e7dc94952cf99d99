import { crc32, deflateRawSync } from 'node:zlib';

const words = (...fields) =>
  Buffer.concat(
    fields.map(([value, bytes]) => {
      const field = Buffer.alloc(bytes);
      field.writeUIntLE(value, 0, bytes);
      return field;
    }),
  );

/** A zip of the named contents. */
export function zip(files) {
  const [entries, directory] = [[], []];
  for (const [name, content] of Object.entries(files)) {
    const packed = deflateRawSync(content);
    const sizes = words(
      [crc32(content), 4],
      [packed.length, 4],
      [Buffer.byteLength(content), 4],
      [name.length, 2],
      [0, 2],
    );
    const header = Buffer.concat([words([20, 2], [0, 2], [8, 2], [0, 4]), sizes]);
    const offset = Buffer.concat(entries).length;
    directory.push(words([0x02014b50, 4], [20, 2]), header, words([0, 6], [0, 4], [offset, 4]), Buffer.from(name));
    entries.push(words([0x04034b50, 4]), header, Buffer.from(name), packed);
  }
  const [front, back, count] = [Buffer.concat(entries), Buffer.concat(directory), Object.keys(files).length];
  return Buffer.concat([
    front,
    back,
    words([0x06054b50, 4], [0, 4], [count, 2], [count, 2], [back.length, 4], [front.length, 4], [0, 2]),
  ]);
}
