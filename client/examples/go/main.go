// Registers a spec, receives a result larger than one gRPC message, and reads a violation.
package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	tf "example/gen/tensorflow/core/framework"
	tfspec "example/gen/tensorflow/core/protobuf"
	pb "example/gen/tilecast/v1"
)

func main() {
	address, isSet := os.LookupEnv("TILECAST_SERVER")
	if !isSet {
		address = "127.0.0.1:50051"
	} else if address == "" {
		log.Fatal("TILECAST_SERVER is empty")
	}
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	exitOnError(err)
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	spec, err := pb.NewSpecServiceClient(conn).RegisterSpec(ctx, &pb.RegisterSpecRequest{
		Spec: &tfspec.BoundedTensorSpecProto{
			Name:    "example/action",
			Dtype:   tf.DataType_DT_INT32,
			Shape:   newShape(1, 3),
			Minimum: newTensor(newShape(), 0),
			Maximum: newTensor(newShape(3), 5, 5, 1),
		},
	})
	exitOnError(err)
	fmt.Printf("registered %s v%d\n", spec.Name, spec.Version)

	tensors := pb.NewTensorServiceClient(conn)
	request := &pb.TransformRequest{
		Tensor:    newTensor(newShape(1, 3), 4, 2, 1),
		InputSpec: &pb.SpecRef{Name: "example/action"},
		Ops:       []*pb.Op{{Op: &pb.Op_Tile{Tile: &pb.Tile{Multiples: []int64{500_000, 1}}}}},
	}
	content, err := transformTensor(ctx, tensors, request)
	exitOnError(err)
	var row [3]int32
	_, err = binary.Decode(content[len(content)-binary.Size(row):], binary.LittleEndian, &row)
	exitOnError(err)
	fmt.Printf("received %d bytes, ending in %v\n", len(content), row)

	request.Tensor = newTensor(newShape(1, 3), 1, 1, 2)
	_, err = transformTensor(ctx, tensors, request)
	for _, detail := range status.Convert(err).Details() {
		if report, ok := detail.(*pb.Report); ok {
			v := report.Violations[0]
			fmt.Printf("%v at %v: found %s, expected %s\n", v.Kind, v.Index, v.Actual, v.Expected)
			return
		}
	}
	log.Fatalf("expected a report, got %v", err)
}

// transformTensor concatenates the chunks of a result, which is complete only when Last is set.
func transformTensor(ctx context.Context, tensors pb.TensorServiceClient, request *pb.TransformRequest) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := tensors.Transform(ctx, request)
	if err != nil {
		return nil, err
	}
	var content []byte
	for {
		reply, err := stream.Recv()
		if err != nil {
			return nil, err
		}
		content = append(content, reply.Tensor.TensorContent...)
		if reply.Last {
			return content, nil
		}
	}
}

func newTensor(shape *tf.TensorShapeProto, values ...int32) *tf.TensorProto {
	return &tf.TensorProto{Dtype: tf.DataType_DT_INT32, TensorShape: shape, IntVal: values}
}

func newShape(sizes ...int64) *tf.TensorShapeProto {
	result := &tf.TensorShapeProto{}
	for _, size := range sizes {
		result.Dim = append(result.Dim, &tf.TensorShapeProto_Dim{Size: size})
	}
	return result
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
