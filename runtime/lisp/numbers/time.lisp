;;;; Time. Universal time counts seconds from 1900. The local zone is the system's, or that of TZ.

(defconstant %unix-epoch 2208988800)
(defconstant internal-time-units-per-second 1000000 "Internal time is in microseconds.")

(defun get-internal-real-time ()
  "Return the time in microseconds."
  (%clock))

(defun get-internal-run-time ()
  "Return the time in microseconds. It is the real time: processor time is not measured."
  (%clock))

(defun get-universal-time ()
  "Return the seconds since the start of 1900."
  (+ (%floor (%clock) 1000000) %unix-epoch))

(defun get-decoded-time ()
  "Return the present time as DECODE-UNIVERSAL-TIME would."
  (decode-universal-time (get-universal-time)))

;; Years are counted from March, which puts the leap day at the end.
(defun %day-number (day month year)
  (let ((year (if (< month 3) (- year 1) year)))
    (+ (* 365 year) (%floor year 4) (- (%floor year 100)) (%floor year 400)
       (%floor (+ (* 153 (mod (- month 3) 12)) 2) 5) day -693902)))

(%defprimitive %zone (unix-time) "+0000")

(defun %local-zone (time)
  "Return how many hours west of Greenwich the local clocks are at TIME."
  (multiple-value-bind (hours minutes) (truncate (parse-integer (%zone (- time %unix-epoch))) 100)
    (- (+ hours (/ minutes 60)))))

(defun %standard-zone (year)
  "Daylight saving puts the clocks forward, and never in both January and July."
  (max (%local-zone (* 86400 (%day-number 1 1 year)))
       (%local-zone (* 86400 (%day-number 1 7 year)))))

(defun encode-universal-time (second minute hour day month year &optional zone)
  "Return the universal time of a date. ZONE is in hours west of Greenwich."
  (mapc #'%check-type
        (list second minute hour day month year)
        '((mod 60) (mod 60) (mod 24) (integer 1 31) (integer 1 12) (or (mod 100) (integer 1899))))
  (when (< year 100)
    (let ((earliest (- (nth-value 5 (get-decoded-time)) 50)))
      (setq year (+ earliest (mod (- year earliest) 100)))))
  (let ((time (+ second (* 60 minute) (* 3600 hour) (* 86400 (%day-number day month year)))))
    (flet ((shifted (zone) (+ time (* 3600 zone))))
      (%check-natural (shifted (or zone (%local-zone (shifted (%local-zone time)))))))))

(defun decode-universal-time (time &optional zone)
  "Return second, minute, hour, day, month, year, weekday (Monday is 0), daylight-p and zone."
  (let ((west (or zone (%local-zone (%check-natural time)))))
    (multiple-value-bind (days seconds) (floor (- (%check-natural time) (* 3600 west)) 86400)
      (let* ((year (loop for year downfrom (+ 1901 (floor (* days 400) 146097))
                         when (<= (%day-number 1 1 year) days) return year))
             (month (loop for month downfrom 12
                          when (<= (%day-number 1 month year) days) return month))
             (standard (or zone (max west (%standard-zone year)))))
        (values (mod seconds 60) (mod (floor seconds 60) 60) (floor seconds 3600)
                (- days (%day-number 0 month year)) month year (mod days 7)
                (< west standard) standard)))))

(%defprimitive %sleep (milliseconds) (error "Saved skills can only compute while they load."))

(defun sleep (seconds)
  "Wait for SECONDS, and return NIL."
  (let ((end (+ (%clock) (ceiling (* 1000000 (min (%check-type seconds '(real 0)) 1000000000))))))
    (loop while (< (%clock) end)
          do (%sleep (max 0 (ceiling (- end (%clock)) 1000))))))

(defmacro time (form)
  "Run FORM, and say on *TRACE-OUTPUT* how long it took."
  `(let ((%start (%clock)))
     (multiple-value-prog1 ,form
       (format *trace-output* "~&Evaluation took ~,3f seconds of real time.~%"
               (/ (- (%clock) %start) 1000000)))))
