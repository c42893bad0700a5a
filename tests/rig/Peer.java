import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.*;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.acl.*;
import org.apache.kafka.common.quota.*;
import org.apache.kafka.common.resource.*;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Serves java.py: one JSON request per line in, one answer per line out. Bytes travel as base64. */
public final class Peer {
    private static final ObjectMapper JSON = new ObjectMapper();
    private final Map<String, Admin> admins = new HashMap<>();
    private final Map<String, Producer<byte[], byte[]>> transactions = new HashMap<>();

    public static void main(String[] args) throws IOException {
        var peer = new Peer();
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            JsonNode request = JSON.readTree(line);
            var answer = new HashMap<String, Object>(Map.of("id", request.get("id")));
            try {
                answer.put("result", peer.serve(request));
            } catch (Exception failure) {
                answer.put("error", failure + (failure.getCause() == null ? "" : " (" + failure.getCause() + ")"));
            }
            System.out.write(JSON.writeValueAsBytes(answer));
            System.out.println();
        }
        System.exit(0);
    }

    private Object serve(JsonNode request) throws Exception {
        String topic = request.path("topic").asText();
        int partitions = request.path("partitions").asInt();
        Admin admin = admins.computeIfAbsent(request.get("bootstrap").asText(), key -> Admin.create(config(request)));
        return switch (request.get("op").asText()) {
            case "createTopic" -> {
                var wanted = new NewTopic(topic, partitions, request.get("replicas").shortValue());
                yield admin.createTopics(List.of(wanted.configs(settings(request)))).all().get();
            }
            case "deleteTopic" -> admin.deleteTopics(List.of(topic)).all().get();
            case "addPartitions" ->
                admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions))).all().get();
            case "deleteRecords" -> {
                var partition = new TopicPartition(topic, request.get("partition").asInt());
                var before = RecordsToDelete.beforeOffset(request.get("offset").asLong());
                yield admin.deleteRecords(Map.of(partition, before)).all().get();
            }
            case "topics" -> admin.listTopics().names().get();
            case "leaders" -> describe(admin, topic).stream()
                .map(info -> List.of(info.partition(), info.leader() == null ? -1 : info.leader().id()))
                .toList();
            case "inSync" -> describe(admin, topic).stream().map(info -> info.isr().size()).toList();
            case "limitRate" -> limitRate(admin, request.get("client").asText(), request.get("rate").asDouble());
            case "offsets" -> offsets(admin, topic, request);
            case "consume" -> consume(partitions(admin, topic), request);
            case "audit" -> audit(partitions(admin, topic), request);
            case "reassign" -> reassign(admin, new TopicPartition(topic, request.get("partition").asInt()), request);
            case "transaction" -> {
                String id = request.get("transaction").asText();
                var found = admin.describeTransactions(List.of(id)).description(id).get();
                yield List.of(found.state().toString(), found.transactionStartTimeMs().orElse(-1));
            }
            case "send" -> send(topic, request);
            case "end" -> end(request.get("transaction").asText(), request.get("commit").asBoolean());
            case "setProperty" -> System.setProperty(request.get("name").asText(), request.get("value").asText());
            case "allow" -> allow(admin, request);
            case "addScramUser" -> addScramUser(admin, request);
            case "createToken" -> {
                try (var user = Admin.create(clientConfig(request))) {
                    var token = user.createDelegationToken().delegationToken().get();
                    yield List.of(token.tokenInfo().tokenId(), token.hmacAsBase64String());
                }
            }
            case "login" -> {
                try (var user = Admin.create(clientConfig(request))) {
                    yield user.describeCluster().clusterId().get();
                }
            }
            default -> throw new IllegalArgumentException("unknown op " + request.get("op"));
        };
    }

    private static Map<String, Object> config(JsonNode request) {
        return new HashMap<>(Map.of(
            "bootstrap.servers", request.get("bootstrap").asText(),
            "retry.backoff.ms", "20",
            "enable.metrics.push", "false"));
    }

    /** With a properties file, only the file says where the brokers are. */
    private static Map<String, Object> clientConfig(JsonNode request) throws IOException {
        var config = config(request);
        if (!request.hasNonNull("properties")) return config;
        var properties = new Properties();
        try (var file = new FileInputStream(request.get("properties").asText())) {
            properties.load(file);
        }
        config.remove("bootstrap.servers");
        properties.forEach((name, value) -> config.put((String) name, value));
        // Since 4.0 the client uses only the token endpoints and files that the JVM lists.
        var prefix = "org.apache.kafka.sasl.oauthbearer.allowed.";
        System.setProperty(prefix + "urls", properties.getProperty("sasl.oauthbearer.token.endpoint.url", ""));
        System.setProperty(prefix + "files", String.join(",", properties.stringPropertyNames().stream()
            .filter(name -> name.startsWith("sasl.oauthbearer.") && name.endsWith(".file"))
            .map(properties::getProperty)
            .toList()));
        return config;
    }

    private static Object allow(Admin admin, JsonNode request) throws Exception {
        var type = ResourceType.valueOf(request.get("resource").asText());
        var resource = new ResourcePattern(type, request.get("name").asText(), PatternType.LITERAL);
        var user = "User:" + request.get("user").asText();
        for (JsonNode name : request.get("operations")) {
            var entry = new AccessControlEntry(user, "*", AclOperation.valueOf(name.asText()), AclPermissionType.ALLOW);
            var binding = new AclBinding(resource, entry);
            admin.createAcls(List.of(binding)).all().get();
            while (admin.describeAcls(binding.toFilter()).values().get().isEmpty()) Thread.sleep(20);
        }
        return null;
    }

    private static Object addScramUser(Admin admin, JsonNode request) throws Exception {
        var hash = new ScramCredentialInfo(ScramMechanism.fromMechanismName(request.get("mechanism").asText()), 4096);
        var password = request.get("password").asText();
        var user = new UserScramCredentialUpsertion(request.get("user").asText(), hash, password);
        return admin.alterUserScramCredentials(List.of(user)).all().get();
    }

    private static Map<String, String> settings(JsonNode request) {
        var settings = new HashMap<String, String>();
        request.get("settings").properties().forEach(entry -> settings.put(entry.getKey(), entry.getValue().asText()));
        return settings;
    }

    private static List<TopicPartitionInfo> describe(Admin admin, String topic) throws Exception {
        return admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions();
    }

    private static List<TopicPartition> partitions(Admin admin, String topic) throws Exception {
        return describe(admin, topic).stream().map(info -> new TopicPartition(topic, info.partition())).toList();
    }

    private static Object limitRate(Admin admin, String client, double rate) throws Exception {
        var entity = new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, client));
        var limits = List.of(
            new ClientQuotaAlteration.Op("producer_byte_rate", rate),
            new ClientQuotaAlteration.Op("consumer_byte_rate", rate));
        admin.alterClientQuotas(List.of(new ClientQuotaAlteration(entity, limits))).all().get();
        while (!admin.describeClientQuotas(ClientQuotaFilter.all()).entities().get().containsKey(entity)) {
            Thread.sleep(20);
        }
        return null;
    }

    private static Object offsets(Admin admin, String topic, JsonNode request) throws Exception {
        var spec = request.get("at").asText().equals("earliest") ? OffsetSpec.earliest() : OffsetSpec.latest();
        var isolation = IsolationLevel.valueOf(request.get("isolation").asText().toUpperCase(Locale.ROOT));
        var query = new HashMap<TopicPartition, OffsetSpec>();
        partitions(admin, topic).forEach(partition -> query.put(partition, spec));
        return admin.listOffsets(query, new ListOffsetsOptions(isolation)).all().get().entrySet().stream()
            .map(entry -> List.of(entry.getKey().partition(), entry.getValue().offset()))
            .toList();
    }

    private static Object reassign(Admin admin, TopicPartition partition, JsonNode request) throws Exception {
        var nodes = new ArrayList<Integer>();
        request.get("nodes").forEach(node -> nodes.add(node.asInt()));
        var wanted = Optional.of(new NewPartitionReassignment(nodes));
        admin.alterPartitionReassignments(Map.of(partition, wanted)).all().get();
        var deadline = Instant.now().plusSeconds(300);
        for (; Instant.now().isBefore(deadline); Thread.sleep(50)) {
            var info = describe(admin, partition.topic()).get(partition.partition());
            boolean moved = info.replicas().stream().map(node -> node.id()).toList().equals(nodes);
            if (moved && info.isr().size() == nodes.size()) return null;
        }
        throw new TimeoutException(partition + " did not move to " + nodes);
    }

    private static Object consume(List<TopicPartition> partitions, JsonNode request) throws Exception {
        var rows = new ArrayList<Object>();
        readAll(partitions, request, record -> {
            var row = place(record.topic(), record.partition(), record.offset(), record.timestamp());
            row.put("timestamp_type", record.timestampType().id);
            row.put("key", record.key());
            row.put("value", record.value());
            row.put("headers", Arrays.stream(record.headers().toArray())
                .map(header -> Arrays.asList(header.key(), header.value()))
                .toList());
            rows.add(row);
        });
        return rows;
    }

    private static Object audit(List<TopicPartition> partitions, JsonNode request) throws Exception {
        var audit = new Audit(request.get("count").asInt());
        readAll(partitions, request, audit::take);
        for (JsonNode output : request.get("outputs")) audit.compare(Path.of(output.asText()));
        return audit.faults();
    }

    private static void readAll(
        List<TopicPartition> partitions, JsonNode request, Consumer<ConsumerRecord<byte[], byte[]>> take
    ) throws Exception {
        var config = clientConfig(request);
        config.put("isolation.level", request.get("isolation").asText());
        config.put("fetch.max.wait.ms", "10");
        try (var consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            var ends = consumer.endOffsets(partitions);
            var heard = Instant.now();
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                if (Instant.now().isAfter(heard.plusSeconds(120))) throw new TimeoutException("did not reach " + ends);
                var records = consumer.poll(Duration.ofMillis(20));
                if (!records.isEmpty()) heard = Instant.now();
                records.forEach(take);
            }
        }
    }

    private Object send(String topic, JsonNode request) throws Exception {
        var config = clientConfig(request);
        config.putAll(settings(request));
        var transaction = (String) config.get("transactional.id");
        var producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
        try {
            if (transaction != null) {
                producer.initTransactions();
                producer.beginTransaction();
            }
            var pending = new ArrayList<Future<RecordMetadata>>();
            for (JsonNode row : request.get("records")) pending.add(producer.send(toRecord(topic, row)));
            producer.flush();
            var places = new ArrayList<Object>();
            for (var future : pending) {
                var stored = future.get();
                places.add(place(topic, stored.partition(), stored.offset(), stored.timestamp()));
            }
            if (transaction != null) transactions.put(transaction, producer);
            return places;
        } finally {
            if (!transactions.containsValue(producer)) producer.close(Duration.ZERO);
        }
    }

    private Object end(String transaction, boolean commit) {
        try (var producer = transactions.remove(transaction)) {
            if (commit) producer.commitTransaction();
            else producer.abortTransaction();
        }
        return null;
    }

    private static ProducerRecord<byte[], byte[]> toRecord(String topic, JsonNode row) throws IOException {
        Integer partition = row.hasNonNull("partition") ? row.get("partition").asInt() : null;
        Long timestamp = row.hasNonNull("timestamp") ? row.get("timestamp").asLong() : null;
        byte[] key = row.get("key").binaryValue();
        var record = new ProducerRecord<>(topic, partition, timestamp, key, row.get("value").binaryValue());
        for (JsonNode header : row.get("headers")) {
            record.headers().add(header.get(0).asText(), header.get(1).binaryValue());
        }
        return record;
    }

    private static Map<String, Object> place(String topic, int partition, long offset, long timestamp) {
        return new HashMap<>(Map.of("topic", topic, "partition", partition, "offset", offset, "timestamp", timestamp));
    }
}
