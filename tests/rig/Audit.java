import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Checks that a topic holds numbered values once each and in order per partition, and that JSON rows say the same. */
final class Audit {
    private static final int EXAMPLES = 5;
    private final int count;
    private final BitSet seen = new BitSet();
    private final Map<Integer, Log> logs = new TreeMap<>();
    private final Map<String, List<String>> faults = new TreeMap<>();

    /** One partition, in a few bytes for each record. */
    private static final class Log {
        int size;
        int lastNumber = -1;
        long[] offsets = new long[16];
        int[] hashes = new int[16];

        void add(long offset, String value) {
            if (size == offsets.length) {
                offsets = Arrays.copyOf(offsets, size * 2);
                hashes = Arrays.copyOf(hashes, size * 2);
            }
            offsets[size] = offset;
            hashes[size++] = value.hashCode();
        }

        boolean has(int index, long offset, String value) {
            return index < size && offsets[index] == offset && hashes[index] == value.hashCode();
        }
    }

    /** The values should start with the numbers below {@code count}, in nine digits. */
    Audit(int count) {
        this.count = count;
    }

    void take(ConsumerRecord<byte[], byte[]> record) {
        var value = new String(record.value(), StandardCharsets.UTF_8);
        int number = Integer.parseInt(value, 0, 9, 10);
        var log = logs.computeIfAbsent(record.partition(), partition -> new Log());
        String fault = number >= count ? "unknown" : seen.get(number) ? "repeated"
            : number < log.lastNumber ? "out of order" : null;
        if (fault != null) note(fault, number + " at " + record.partition() + ":" + record.offset());
        seen.set(number);
        log.lastNumber = number;
        log.add(record.offset(), value);
    }

    /** {@code output} is a file of rows, or a folder whose files are in the order of their names. */
    void compare(Path output) throws IOException {
        var rowReader = new ObjectMapper().readerFor(JsonNode.class);
        var passed = new HashMap<Integer, Integer>();
        var empty = new Log();
        for (Path file : files(output)) {
            try (var rows = rowReader.<JsonNode>readValues(file.toFile())) {
                while (rows.hasNext()) {
                    JsonNode row = rows.next();
                    int partition = row.get("partition").asInt(), index = passed.merge(partition, 1, Integer::sum) - 1;
                    var log = logs.getOrDefault(partition, empty);
                    if (!log.has(index, row.get("offset").asLong(), row.get("value").asText())) {
                        note("wrong row", row + " in " + file);
                    }
                }
            }
        }
        logs.forEach((partition, log) -> {
            int rows = passed.getOrDefault(partition, 0);
            if (rows < log.size) note("missing rows", (log.size - rows) + " of " + partition + " in " + output);
        });
    }

    /** The first few faults of each kind. */
    Map<String, List<String>> faults() {
        for (int number = seen.nextClearBit(0); number < count; number = seen.nextClearBit(number + 1)) {
            note("lost", String.valueOf(number));
        }
        return faults;
    }

    private static List<Path> files(Path output) throws IOException {
        if (!Files.isDirectory(output)) return List.of(output);
        try (var entries = Files.list(output)) {
            return entries.filter(Files::isRegularFile).sorted().toList();
        }
    }

    private void note(String kind, String example) {
        var examples = faults.computeIfAbsent(kind, key -> new ArrayList<>());
        if (examples.size() < EXAMPLES) examples.add(example);
    }
}
