// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The module: its parameters, its PCI driver and its DRM driver. */

#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/pci.h>

#include <drm/drm_accel.h>
#include <drm/drm_drv.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_managed.h>

#include "tessera_binding.h"
#include "tessera_card.h"
#include "tessera_dump.h"
#include "tessera_file.h"
#include "tessera_gem.h"
#include "tessera_health.h"
#include "tessera_irq.h"
#include "tessera_program.h"
#include "tessera_queue.h"
#include "tessera_submit.h"
#include "tessera_sysfs.h"
#include "tessera_user.h"
#include "tessera_wait.h"

#define PCI_DEVICE_ID_IVSHMEM 0x1110

#define LONGEST_TIME_MS (3600 * MSEC_PER_SEC)

/* No value turns a time-out off: fences and uninterruptible waits depend on them. */
static int set_time(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, 1, LONGEST_TIME_MS);
}

static const struct kernel_param_ops time_ops = {
	.set = set_time,
	.get = param_get_uint,
};

unsigned int tessera_watchdog_ms = 10000;
module_param_cb(watchdog_ms, &time_ops, &tessera_watchdog_ms, 0644);
MODULE_PARM_DESC(watchdog_ms, "How long a command of a bounded queue may take (default 10000)");

unsigned int tessera_heartbeat_timeout_ms = 3000;
module_param_cb(heartbeat_timeout_ms, &time_ops, &tessera_heartbeat_timeout_ms, 0644);
MODULE_PARM_DESC(heartbeat_timeout_ms, "How long the heartbeat may stand still (default 3000)");

unsigned int tessera_reply_timeout_ms = 10000;
module_param_cb(reply_timeout_ms, &time_ops, &tessera_reply_timeout_ms, 0644);
MODULE_PARM_DESC(reply_timeout_ms, "How long the card may take to answer or boot (default 10000)");

static const struct drm_ioctl_desc tessera_ioctls[] = {
	DRM_IOCTL_DEF_DRV(TESSERA_QUERY, tessera_query_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_BUFFER_CREATE, tessera_buffer_create_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_BUFFER_INFO, tessera_buffer_info_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_QUEUE_CREATE, tessera_queue_create_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_QUEUE_DESTROY, tessera_queue_destroy_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_PROGRAM_LOAD, tessera_program_load_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_PROGRAM_UNLOAD, tessera_program_unload_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_SUBMIT, tessera_submit_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_WAIT, tessera_wait_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_CANCEL, tessera_cancel_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_WAIT_EVENT, tessera_wait_event_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_KICK, tessera_kick_ioctl, 0),
	DRM_IOCTL_DEF_DRV(TESSERA_RESET, tessera_reset_ioctl, DRM_ROOT_ONLY),
};

/*
 * Only what a render node has. The DRM core would let more through: ioctls that assume a master,
 * which an accel file lacks, and global names for buffers, which anyone could guess.
 */
static int check_offered(unsigned int cmd)
{
	if (_IOC_TYPE(cmd) != DRM_IOCTL_BASE)
		return -ENOTTY;

	switch (_IOC_NR(cmd)) {
	case DRM_COMMAND_BASE ... DRM_COMMAND_END - 1:
	case _IOC_NR(DRM_IOCTL_VERSION):
	case _IOC_NR(DRM_IOCTL_GET_CAP):
	case _IOC_NR(DRM_IOCTL_GEM_CLOSE):
	case _IOC_NR(DRM_IOCTL_PRIME_HANDLE_TO_FD):
	case _IOC_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_QUERY):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_TRANSFER):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL):
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_EVENTFD):
		return 0;
	default:
		return -EACCES;
	}
}

static long tessera_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	return check_offered(cmd) ?: drm_ioctl(file, cmd, arg);
}

#ifdef CONFIG_COMPAT
static long tessera_compat_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	return check_offered(cmd) ?: drm_compat_ioctl(file, cmd, arg);
}
#else
#define tessera_compat_ioctl NULL
#endif

static const struct file_operations tessera_fops = {
	.owner = THIS_MODULE,
	.open = accel_open,
	.release = drm_release,
	.unlocked_ioctl = tessera_ioctl,
	.compat_ioctl = tessera_compat_ioctl,
	.llseek = noop_llseek,
	.mmap = tessera_file_mmap,
	.uring_cmd = tessera_uring_cmd,
	.show_fdinfo = drm_show_fdinfo,
	.fop_flags = FOP_UNSIGNED_OFFSET,
};

static const struct drm_driver tessera_drm_driver = {
	.driver_features =
		DRIVER_COMPUTE_ACCEL | DRIVER_GEM | DRIVER_SYNCOBJ | DRIVER_SYNCOBJ_TIMELINE,
	.open = tessera_file_open,
	.postclose = tessera_file_close,
	.show_fdinfo = tessera_file_show_fdinfo,
	.gem_prime_import = tessera_gem_import,
	.ioctls = tessera_ioctls,
	.num_ioctls = ARRAY_SIZE(tessera_ioctls),
	.fops = &tessera_fops,
	.name = KBUILD_MODNAME,
	.desc = "Tessera tensor accelerator",
	.major = 1,
	.minor = 0,
};

static void free_device(struct drm_device *drm, void *unused)
{
	struct tessera_device *tdev = to_tessera_device(drm);

	if (tdev->release_wq)
		destroy_workqueue(tdev->release_wq);
	if (tdev->wq)
		destroy_workqueue(tdev->wq);
	if (drm_mm_initialized(&tdev->memory))
		drm_mm_takedown(&tdev->memory);
	kvfree(tdev->queues);
	kvfree(tdev->contexts);
	ida_destroy(&tdev->user_numbers);
	ida_destroy(&tdev->queue_numbers);
	ida_destroy(&tdev->context_numbers);
}

static int init_device(struct tessera_device *tdev)
{
	int ret;

	mutex_init(&tdev->reset_lock);
	spin_lock_init(&tdev->lock);
	INIT_LIST_HEAD(&tdev->watched);
	ida_init(&tdev->context_numbers);
	ida_init(&tdev->queue_numbers);
	ida_init(&tdev->user_numbers);
	mutex_init(&tdev->account_lock);
	INIT_LIST_HEAD(&tdev->users);
	mutex_init(&tdev->mapped_lock);
	INIT_LIST_HEAD(&tdev->mapped);

	ret = drmm_add_action_or_reset(&tdev->drm, free_device, NULL);
	if (ret)
		return ret;

	tdev->wq = alloc_workqueue("tessera", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	tdev->release_wq = alloc_workqueue("tessera-release", WQ_UNBOUND, 0);
	return tdev->wq && tdev->release_wq ? 0 : -ENOMEM;
}

/* Sets up what depends on the card's sizes. */
static int init_tables(struct tessera_device *tdev)
{
	struct tessera_card *card = &tdev->card;

	drm_mm_init(&tdev->memory, 0, card->memory_size);
	tdev->memory_free = card->memory_size;
	tessera_user_set_default_limits(tdev);

	tdev->contexts = kvcalloc(card->max_contexts, sizeof(*tdev->contexts), GFP_KERNEL);
	tdev->queues = kvcalloc(card->max_queues, sizeof(*tdev->queues), GFP_KERNEL);
	return tdev->contexts && tdev->queues ? 0 : -ENOMEM;
}

static int init_dma(struct pci_dev *pdev)
{
	dma_set_max_seg_size(&pdev->dev, UINT_MAX);
	pci_set_master(pdev);
	return dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
}

/* Returns whether what the card was shown may be freed. If not, it is kept for ever. */
static bool stop_for_good(struct tessera_device *tdev)
{
	if (tessera_health_remove(tdev))
		return true;

	dev_err(tdev->drm.dev,
		"the card has not stopped, so the memory it can reach is not freed\n");
	drm_dev_get(&tdev->drm);
	return false;
}

static int tessera_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct tessera_device *tdev;
	int ret;

	tdev = devm_drm_dev_alloc(&pdev->dev, &tessera_drm_driver, struct tessera_device, drm);
	if (IS_ERR(tdev))
		return PTR_ERR(tdev);
	pci_set_drvdata(pdev, tdev);

	ret = pcim_enable_device(pdev) ?: tessera_card_init(tdev);
	if (ret)
		return ret;
	ret = init_device(tdev) ?: tessera_health_init(tdev) ?: init_dma(pdev);
	if (ret)
		return ret;
	ret = tessera_card_identify(tdev) ?: init_tables(tdev);
	if (ret)
		return ret;
	ret = tessera_link_init(tdev) ?: tessera_irq_init(tdev);
	if (ret)
		return ret;

	tessera_debugfs_init(tdev);
	ret = tessera_health_start(tdev) ?: drm_dev_register(&tdev->drm, 0);
	if (ret)
		stop_for_good(tdev);
	return ret;
}

static void tessera_remove(struct pci_dev *pdev)
{
	struct tessera_device *tdev = pci_get_drvdata(pdev);
	/* First, since it ends the calls that drm_dev_unplug() would wait for. */
	bool quiet = stop_for_good(tdev);

	drm_dev_unplug(&tdev->drm);
	if (quiet)
		tessera_binding_unmap_all(tdev);
}

/* The next kernel must not have a card writing to its memory. */
static void tessera_shutdown(struct pci_dev *pdev)
{
	tessera_health_remove(pci_get_drvdata(pdev));
}

static int tessera_suspend(struct device *dev)
{
	return tessera_health_suspend(dev_get_drvdata(dev), false);
}

static int tessera_resume(struct device *dev)
{
	tessera_health_resume(dev_get_drvdata(dev));
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(tessera_pm_ops, tessera_suspend, tessera_resume);

static void tessera_reset_prepare(struct pci_dev *pdev)
{
	tessera_health_suspend(pci_get_drvdata(pdev), true);
}

static void tessera_reset_done(struct pci_dev *pdev)
{
	tessera_health_resume(pci_get_drvdata(pdev));
}

static const struct pci_error_handlers tessera_error_handlers = {
	.reset_prepare = tessera_reset_prepare,
	.reset_done = tessera_reset_done,
};

static const struct pci_device_id tessera_pci_ids[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, PCI_DEVICE_ID_IVSHMEM) }, {}
};
MODULE_DEVICE_TABLE(pci, tessera_pci_ids);

static struct pci_driver tessera_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = tessera_pci_ids,
	.probe = tessera_probe,
	.remove = tessera_remove,
	.shutdown = tessera_shutdown,
	.err_handler = &tessera_error_handlers,
	.dev_groups = tessera_sysfs_groups,
	.driver.pm = pm_sleep_ptr(&tessera_pm_ops),
};

static int __init tessera_init(void)
{
	tessera_sysfs_init();
	return pci_register_driver(&tessera_pci_driver);
}
module_init(tessera_init);

static void __exit tessera_exit(void)
{
	pci_unregister_driver(&tessera_pci_driver);
}
module_exit(tessera_exit);

MODULE_DESCRIPTION("Driver for the Tessera tensor accelerator");
MODULE_LICENSE("Dual MIT/GPL");
