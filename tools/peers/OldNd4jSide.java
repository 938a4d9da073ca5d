import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Writes the files that {@code test_old_nd4j.py} expects into the current directory.
 *
 * <p>It compiles against every release, so it reaches what only some of them have by reflection.
 */
public class OldNd4jSide {
    public static void main(String[] extras) throws Exception {
        if (System.getProperty("dtype") != null) {
            useDoubles();
        }
        if (System.getProperty("mode") != null) {
            useMode(System.getProperty("mode"));
        }
        write("matrix", counting(2, 3));
        write("row", counting(1, 3));
        write("column", counting(3, 1));
        write("scalar", Nd4j.scalar(2.5));
        write("transposed", counting(2, 3).transpose());
        write("view", counting(3, 4).getRow(1));
        binary("cube", counting(2, 3, 4));

        INDArray special = Nd4j.create(2, 3);
        double[] values = {Double.NaN, 1 / 0.0, -1 / 0.0, 1234567.5, -1234.25, 123};
        for (int i = 0; i < values.length; i++) {
            special.putScalar(new int[] {i / 3, i % 3}, values[i]);
        }
        write("special", special);

        for (String extra : extras) {
            switch (extra) {
                case "text" -> {
                    Nd4j.writeTxt(counting(2, 3, 4), "cube.txt", ",");
                    Nd4j.writeTxt(special, "semicolons.txt", ";");
                }
                case "permuted" -> write("permuted", counting(2, 3, 4).permute(1, 2, 0));
                case "numpy" -> Nd4j.class
                        .getMethod("writeNumpy", INDArray.class, String.class, String.class)
                        .invoke(null, special, "numpy.txt", "\t");
                case "compressed" -> {
                    Object compressor = Nd4j.class.getMethod("getCompressor").invoke(null);
                    var compress = compressor.getClass().getMethod("compress", INDArray.class, String.class);
                    binary("compressed", (INDArray) compress.invoke(compressor, counting(2, 3), "FLOAT16"));
                }
                default -> throw new IllegalArgumentException(extra);
            }
        }
        // Some releases leave threads running.
        System.exit(0);
    }

    /** Later releases obey {@code -Ddtype=double} themselves. Earlier ones have a field. */
    static void useDoubles() throws ReflectiveOperationException {
        for (var field : Nd4j.class.getFields()) {
            if (field.getName().equals("dtype")) {
                var type = field.getType().isEnum() ? field.getType() : DataBuffer.class;
                field.set(null, type.getField("DOUBLE").get(null));
            }
        }
    }

    static void useMode(String mode) throws ReflectiveOperationException {
        Nd4j.alloc = DataBuffer.AllocationMode.valueOf(mode);
        try {
            Class.forName("org.nd4j.linalg.api.buffer.util.AllocUtil")
                    .getMethod("setAllocationModeForContext", String.class)
                    .invoke(null, mode.toLowerCase());
        } catch (ClassNotFoundException tooOld) {
            // The field is all that this release has.
        }
    }

    /** 0, 1, 2, ... in row-major order, whichever layout the release prefers. */
    static INDArray counting(int... shape) {
        INDArray array = Nd4j.create(shape);
        int size = Arrays.stream(shape).reduce(1, Math::multiplyExact);
        for (int value = 0; value < size; value++) {
            int[] index = new int[shape.length];
            for (int axis = shape.length - 1, rest = value; axis >= 0; rest /= shape[axis--]) {
                index[axis] = rest % shape[axis];
            }
            array.putScalar(index, (double) value);
        }
        return array;
    }

    static void write(String name, INDArray array) throws IOException {
        binary(name, array);
        Nd4j.writeTxt(array, name + ".txt", ",");
    }

    static void binary(String name, INDArray array) throws IOException {
        try (var file = new DataOutputStream(new FileOutputStream(name + ".bin"))) {
            Nd4j.write(array, file);
        }
    }
}
