import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.apache.kafka.common.errors.InvalidMetadataException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.types.RawTaggedField;

/**
 * The Java client's half of test_java_bytes.py. Each line of JSON gives, in hex, the header and body that Kafka's
 * message classes make of it. With the argument "errors" it lists the error codes instead.
 */
public class Frames {
    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            for (Errors error : Errors.values()) {
                boolean stale = error.exception() instanceof InvalidMetadataException;
                boolean retriable = error.exception() instanceof RetriableException;
                String remedy = stale ? "REFRESH" : retriable ? "RETRY" : "FINAL";
                System.out.println(error.code() + " " + error.name() + " " + remedy);
            }
            return;
        }
        var json = new ObjectMapper();
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) System.out.println(frame(json.readTree(line)));
    }

    static String frame(JsonNode job) throws Exception {
        ApiKeys api = ApiKeys.forId(job.get("key").asInt());
        String name = job.get("message").asText();
        short version = job.get("version").shortValue();
        int correlationId = job.get("correlationId").asInt();

        boolean isRequest = name.endsWith("Request");
        short headerVersion = isRequest ? api.requestHeaderVersion(version) : api.responseHeaderVersion(version);
        Message header = isRequest
                ? new RequestHeaderData()
                        .setRequestApiKey(api.id)
                        .setRequestApiVersion(version)
                        .setCorrelationId(correlationId)
                        .setClientId(job.get("clientId").textValue())
                : new ResponseHeaderData().setCorrelationId(correlationId);
        Message body = (Message) Class.forName("org.apache.kafka.common.message." + name + "DataJsonConverter")
                .getMethod("read", JsonNode.class, short.class)
                .invoke(null, job.get("body"), version);

        if (job.get("unknownTags").asBoolean()) {
            if (headerVersion == header.highestSupportedVersion()) addUnknownTags(header);
            addUnknownTagsWithin(body, job.get("body"));
        }
        return hex(header, headerVersion) + hex(body, version);
    }

    static void addUnknownTags(Message message) {
        message.unknownTaggedFields().add(new RawTaggedField(77, new byte[0]));
        message.unknownTaggedFields().add(new RawTaggedField(20000, "\u007f".repeat(130).getBytes()));
    }

    /** To every struct that the JSON names, at any depth. */
    static void addUnknownTagsWithin(Object value, JsonNode json) throws Exception {
        if (value instanceof Message message) {
            addUnknownTags(message);
            for (var field : json.properties())
                addUnknownTagsWithin(value.getClass().getMethod(field.getKey()).invoke(value), field.getValue());
        } else if (value instanceof Iterable<?> items) {
            int index = 0;
            for (Object item : items) addUnknownTagsWithin(item, json.get(index++));
        }
    }

    static String hex(Message message, short version) {
        return HexFormat.of().formatHex(MessageUtil.toByteBufferAccessor(message, version).buffer().array());
    }
}
