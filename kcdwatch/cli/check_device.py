from kcdwatch import maintenance
from kcdwatch.cli.global_options import DeviceOption, GlobalOptions, ModelOption


def check_device(
    global_options: GlobalOptions, device: DeviceOption = None, model: ModelOption = None
) -> None:
    """Check that a device gives the CPU's results."""
    comparison = maintenance.check_device(model, device, config=global_options.config)
    if not global_options.quiet:
        print(comparison, "They agree.")
