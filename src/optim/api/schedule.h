/* ---- Schedules ----------------------------------------------------------------------------------------- */
#ifndef TENSOR_OPTIM_API_SCHEDULE_H
#define TENSOR_OPTIM_API_SCHEDULE_H

#endif
