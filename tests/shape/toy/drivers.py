from offload.gpus.drivers import Drivers, Need, numbers_in


class ToyDrivers(Drivers):
    title = requires_key = "toybox"
    runtime_library = "toy"

    def parse(self, text):
        return numbers_in(text)

    def one_gpu(self, arch):
        return arch

    def for_image(self, form):
        return Need((1,), "a toy's text")

    def for_gpu(self, gpu):
        return (1,)

    def for_runtime(self, major):
        return (major,)

    def too_new(self, driver, gpu, runtime_majors):
        return None

    def choose(self, images, gpu):
        return [position for position, image in enumerate(images) if image == gpu]

    def near_miss(self, image, gpu):
        return None


DRIVERS = ToyDrivers()
