import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static org.nd4j.linalg.ops.transforms.Transforms.*;

import java.io.*;
import java.nio.*;
import java.nio.file.*;
import java.util.*;
import java.util.function.Function;
import java.util.stream.*;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.LearningPolicy;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;

/** ND4J's worker. {@code worker.py} describes the requests that it answers. */
public class Nd4jPeer {
    interface Kernel extends Function<INDArray[], INDArray[]> {}

    /** Each call allocates from a workspace, so that no memory waits for the garbage collector. */
    static final WorkspaceConfiguration WORKSPACE =
            WorkspaceConfiguration.builder().initialSize(1L << 30).policyLearning(LearningPolicy.NONE).build();
    /** Time for the JIT compiler, before the first turn. */
    static final double WARM_UP_SECONDS = 0.5;

    static Kernel one(Function<INDArray[], INDArray> kernel) {
        return x -> new INDArray[] {kernel.apply(x)};
    }

    static Kernel kernel(String name) {
        return switch (name) {
            case "axpby" -> one(x -> x[0].mul(2.5).addi(x[1].mul(1.5)).subi(x[2]));
            case "gelu" -> one(x -> {
                INDArray inner = x[0].mul(x[0]).muli(0.044715).addi(1).muli(x[0]).muli(0.7978845608028654);
                return tanh(inner, false).addi(1).muli(x[0]).muli(0.5);
            });
            case "adagrad" -> x -> {
                INDArray h = x[1].mul(x[1]).addi(x[2]);
                return new INDArray[] {h, sqrt(h).addi(1e-8).rdivi(x[1]).muli(-0.01).addi(x[0])};
            };
            case "softmax" -> one(x -> Nd4j.nn().softmax(x[0], -1));
            case "layer-norm" -> one(x -> {
                INDArray centred = x[0].subColumnVector(x[0].mean(1));
                INDArray spread = sqrt(centred.mul(centred).mean(1).addi(1e-5), false);
                return centred.diviColumnVector(spread).muliRowVector(x[1]).addiRowVector(x[2]);
            });
            case "stencil" -> one(x -> shifted(x[0], 0, 1).add(shifted(x[0], 2, 1))
                    .addi(shifted(x[0], 1, 0)).addi(shifted(x[0], 1, 2)).subi(shifted(x[0], 1, 1).mul(4)));
            case "distances" -> one(x -> {
                INDArray distances = allEuclideanDistances(x[0], x[1], 1);
                return distances.muli(distances);
            });
            case "standardize" -> one(x -> x[0].subRowVector(x[0].mean(0)).diviRowVector(x[0].std(false, 0)));
            case "add" -> one(x -> x[0].add(x[1]));
            case "exp" -> one(x -> exp(x[0]));
            case "sum" -> one(x -> x[0].sum());
            case "sum-axis0" -> one(x -> x[0].sum(0));
            case "sum-axis1" -> one(x -> x[0].sum(1));
            case "var-axis0" -> one(x -> x[0].var(false, 0));
            case "argmax-axis1" -> one(x -> x[0].argMax(1));
            case "transpose" -> one(x -> x[0].transpose().dup('c'));
            case "add-transpose" -> one(x -> x[0].add(x[0].transpose()));
            case "take" -> one(x -> new NDBase().gather(x[0], x[1], 0));
            case "sort" -> one(x -> Nd4j.sort(x[0].dup(), true));
            case "matmul" -> one(x -> x[0].mmul(x[1]));
            case "batched-matmul" -> one(x -> Nd4j.matmul(x[0], x[1]));
            default -> null;
        };
    }

    static INDArray shifted(INDArray u, int i, int j) {
        return u.get(interval(i, u.rows() - 2 + i), interval(j, u.columns() - 2 + j));
    }

    public static void main(String[] arguments) throws IOException {
        // Whatever the library prints goes to standard error, where it cannot pass for a reply.
        PrintStream replies = System.out;
        System.setOut(System.err);
        var requests = new BufferedReader(new InputStreamReader(System.in));
        Kernel kernel = null;
        INDArray[] inputs = {};
        for (String line; (line = requests.readLine()) != null; replies.flush()) {
            String[] words = line.split("\t");
            switch (words[0]) {
                case "about" -> replies.println("nd4j=" + arguments[0]);
                case "load" -> {
                    Stream.of(inputs).filter(INDArray::closeable).forEach(INDArray::close);
                    kernel = kernel(words[1].split("/")[0]);
                    inputs = new INDArray[kernel == null ? 0 : words.length - 2];
                    for (int k = 0; k < inputs.length; k++) {
                        inputs[k] = read(words[k + 2]);
                    }
                    if (kernel != null) {
                        time(kernel, inputs, WARM_UP_SECONDS, 0);
                    }
                    replies.println(kernel == null ? "absent" : "ready");
                }
                case "save" -> {
                    var files = new ArrayList<String>();
                    for (INDArray result : kernel.apply(inputs)) {
                        files.add(write(result, words[1] + files.size()));
                    }
                    replies.println(String.join("\t", files));
                }
                case "time" -> replies.println(
                        time(kernel, inputs, Double.parseDouble(words[1]), Double.parseDouble(words[2])));
                default -> throw new IOException("unexpected request " + line);
            }
        }
    }

    static String time(Kernel kernel, INDArray[] inputs, double seconds, double batch) {
        long deadline = System.nanoTime() + (long) (seconds * 1e9), calls = 1, total = 0;
        double best = Double.POSITIVE_INFINITY;
        while (Double.isInfinite(best) || System.nanoTime() < deadline) {
            long start = System.nanoTime();
            for (long call = 0; call < calls; call++) {
                try (var scope = Nd4j.getWorkspaceManager().getAndActivateWorkspace(WORKSPACE, "call")) {
                    kernel.apply(inputs);
                }
            }
            double elapsed = (System.nanoTime() - start) / 1e9;
            total += calls;
            if (elapsed < batch) {
                calls *= 2;
            } else {
                best = Math.min(best, elapsed / calls);
            }
        }
        return best + "\t" + total;
    }

    static INDArray read(String file) throws IOException {
        String[] parts = file.split(":", 3);
        long[] shape = Stream.of(parts[1].split("x")).mapToLong(Long::parseLong).toArray();
        DataType type = switch (parts[0]) {
            case "float32" -> DataType.FLOAT;
            case "float64" -> DataType.DOUBLE;
            case "int64" -> DataType.LONG;
            default -> throw new IOException("cannot read " + file);
        };
        INDArray array = Nd4j.createUninitialized(type, shape, 'c');
        array.data().asNio().put(Files.readAllBytes(Path.of(parts[2])));
        return array;
    }

    static String write(INDArray result, String path) throws IOException {
        try (INDArray compact = result.dup('c')) {
            byte[] bytes = new byte[(int) compact.length() * compact.data().getElementSize()];
            compact.data().asNio().get(bytes);
            Files.write(Path.of(path), bytes);
        }
        String type = Map.of(DataType.FLOAT, "float32", DataType.DOUBLE, "float64", DataType.LONG, "int64")
                .get(result.dataType());
        String shape = LongStream.of(result.shape()).mapToObj(Long::toString).collect(Collectors.joining("x"));
        return type + ":" + shape + ":" + path;
    }
}
