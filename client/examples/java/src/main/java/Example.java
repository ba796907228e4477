import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.Struct.BoundedTensorSpecProto;
import org.tensorflow.proto.TensorProto;
import org.tensorflow.proto.TensorShapeProto;
import tilecast.v1.Op;
import tilecast.v1.RegisterSpecRequest;
import tilecast.v1.Report;
import tilecast.v1.SpecRef;
import tilecast.v1.SpecServiceGrpc;
import tilecast.v1.SpecSummary;
import tilecast.v1.TensorServiceGrpc;
import tilecast.v1.Tile;
import tilecast.v1.TransformRequest;
import tilecast.v1.TransformResponse;
import tilecast.v1.Violation;

/** Registers a spec, receives a result larger than one gRPC message, and reads a violation. */
public final class Example {
  public static void main(String[] args) throws InvalidProtocolBufferException {
    String address = System.getenv().getOrDefault("TILECAST_SERVER", "127.0.0.1:50051");
    if (address.isEmpty()) {
      throw new IllegalArgumentException("TILECAST_SERVER is empty");
    }
    ManagedChannel channel =
        Grpc.newChannelBuilder(address, InsecureChannelCredentials.create()).build();
    try {
      runExample(channel);
    } finally {
      channel.shutdownNow();
    }
  }

  private static void runExample(ManagedChannel channel) throws InvalidProtocolBufferException {
    var spec =
        BoundedTensorSpecProto.newBuilder()
            .setName("example/action")
            .setDtype(DataType.DT_INT32)
            .setShape(makeShape(1, 3))
            .setMinimum(makeTensor(makeShape(), 0))
            .setMaximum(makeTensor(makeShape(3), 5, 5, 1));
    SpecSummary summary =
        SpecServiceGrpc.newBlockingStub(channel)
            .registerSpec(RegisterSpecRequest.newBuilder().setSpec(spec).build());
    System.out.printf("registered %s v%d%n", summary.getName(), summary.getVersion());

    var tensors = TensorServiceGrpc.newBlockingStub(channel);
    var tile = Tile.newBuilder().addMultiples(500_000).addMultiples(1);
    var request =
        TransformRequest.newBuilder()
            .setTensor(makeTensor(makeShape(1, 3), 4, 2, 1))
            .setInputSpec(SpecRef.newBuilder().setName("example/action"))
            .addOps(Op.newBuilder().setTile(tile));
    ByteString content = concatenateChunks(tensors.transform(request.build()));
    int[] row = new int[3];
    var values = content.asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
    values.get(values.limit() - row.length, row);
    System.out.printf("received %d bytes, ending in %s%n", content.size(), Arrays.toString(row));

    try {
      request.setTensor(makeTensor(makeShape(1, 3), 1, 1, 2));
      concatenateChunks(tensors.transform(request.build()));
    } catch (StatusRuntimeException error) {
      List<Any> details = StatusProto.fromThrowable(error).getDetailsList();
      if (details.isEmpty()) {
        throw error;
      }
      for (Violation v : details.getFirst().unpack(Report.class).getViolationsList()) {
        System.out.printf(
            "%s at %s: found %s, expected %s%n",
            v.getKind(), v.getIndexList(), v.getActual(), v.getExpected());
      }
    }
  }

  /** Reads the chunks of a result, which is complete only when {@code last} is set. */
  private static ByteString concatenateChunks(Iterator<TransformResponse> replies) {
    ByteString content = ByteString.EMPTY;
    boolean complete = false;
    while (replies.hasNext()) {
      TransformResponse reply = replies.next();
      content = content.concat(reply.getTensor().getTensorContent());
      complete = reply.getLast();
    }
    if (!complete) {
      throw new IllegalStateException("the result is incomplete");
    }
    return content;
  }

  private static TensorProto makeTensor(TensorShapeProto shape, Integer... values) {
    return TensorProto.newBuilder()
        .setDtype(DataType.DT_INT32)
        .setTensorShape(shape)
        .addAllIntVal(List.of(values))
        .build();
  }

  private static TensorShapeProto makeShape(long... sizes) {
    var shape = TensorShapeProto.newBuilder();
    for (long size : sizes) {
      shape.addDimBuilder().setSize(size);
    }
    return shape.build();
  }
}
