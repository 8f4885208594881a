;;;; Loading the skills. A form that fails is reported and skipped, and stays in the file.

(defvar %*users-filed* "" "The text of the user's own skills.")

(defun %load-users-skills (text)
  "Load the user's own skills, which come before those of the working folder."
  (let ((%*log* (%new-log)) (%*filed* "") (*package* %user-package))
    (prog1 (%load-skills text)
      (setq %*users-log* %*log* %*users-filed* text))))

(defun %load-skills (text)
  "Run the forms in TEXT that are new to this run, and return a line about each that failed."
  (%adopt-text text)
  (%order-format-1)
  (let ((package %user-package) (failures nil) (new-p nil))
    (dolist (entry (reverse %*log*))
      (unless (%entry-kind entry)
        (setf (%entry-package entry) package new-p t)
        (multiple-value-bind (problem limit-p) (%load-entry entry)
          (when problem
            (push (list entry problem limit-p) failures))))
      (setq package (%entry-package entry)))
    (when new-p
      (setq *package* package)
      (prog1 (mapcan #'%try-again (reverse failures))
        (when (plusp (hash-table-count %*labelled-parts*))
          (%load-linked))
        (%survey-watches)
        (%park-marked-values)))))

(defun %try-again (failure)
  "A form may need what is defined further on. Return a list of a line if it still fails."
  (destructuring-bind (entry problem limit-p) failure
    (unless (or limit-p (intersection (%names-in entry) (mapcan #'%names-in (%entries-after entry))
                                      :test #'equal))
      (setq problem (%load-entry entry)))
    (and problem
         (list (format nil "~a (~a)" (%clip (car (%lines (%entry-text entry))) 60)
                       (substitute #\Space #\Newline (%clip problem 200)))))))

(defun %load-entry (entry)
  "Run ENTRY. Return NIL, or its problem and whether that is a limit."
  (let ((%*loading* entry) (%*code* nil))
    (multiple-value-bind (problem limit-p)
        (%run-quietly (%entry-text entry) (%entry-package entry)
                      (lambda (form)
                        (setf (%entry-code entry) form
                              (%entry-kind entry) (if (%definitions-p form) :definition :other))
                        (%run-stored form)
                        (setf (%entry-package entry) *package*)
                        (%drop-data entry form)))
      (when (or problem (not (%entry-kind entry)))
        (setf (%entry-kind entry) :other))
      (values problem limit-p))))

(defun %drop-data (entry form)
  "Data in a loaded FORM is now a live value, so the code of ENTRY is only what computed that."
  (cond ((not (eq (%entry-kind entry) :definition)))
        ((eq (car form) 'let) (setf (%entry-code entry) `(,@form ,(%closures-code))))
        ((%memq (car form) (list* 'agent:when-needed 'agent:left-out %assigners))
         (setf (%entry-code entry) (if (%code-p (third form)) (third form) (%closures-code))))))

(defun %run-quietly (source package function)
  "Call FUNCTION on each form in SOURCE, with two seconds for it, and more if it is long."
  (let* ((problem nil)
         (limit (%within (+ 2000 (floor (length source) 10))
                         (lambda ()
                           (with-standard-io-syntax
                             (let* ((*standard-output* (make-broadcast-stream))
                                    (*error-output* *standard-output*) (*print-readably* nil)
                                    (*package* package) (%*source* nil))
                               (setq problem (%problem-with (%each-form source function)))))))))
    (values (or limit problem) limit)))

(defun %run-stored (form)
  "Run FORM, but leave *INPUT* and the library's variables alone, and some values for later."
  (case (%first-atom form)
    (progn (mapc #'%run-stored (cdr form)))
    ((defvar defparameter setq setf)
     (cond ((not (%namep (second form))) (eval form))
           ((or (string= (second form) '*input*)
                (and (%locked-p (second form)) (%special-p (second form) '(t)))))
           ((%late-p (%unmarked (third form))) (eval `(agent:when-needed ,form)))
           (t (eval form))))
    (t (eval form))))

(defun %order-format-1 ()
  "Format 1, whose heading has only one line, was loaded with its functions last."
  (let* ((head (car (last %*log*))) (gap (%entry-gap head))
         (end (+ (%search %newline %heading 0) 1)))
    (when (and (%starts-with-p (%slice %heading 0 end) gap) (not (%starts-with-p %heading gap)))
      (setf (%entry-gap head) (%join %heading (subseq gap end)))
      (dolist (entry (reverse %*log*))
        (when (some (lambda (start) (%starts-with-p start (%entry-text entry)))
                    '("(defun " "(defmethod " "(let "))
          (%add-comments (%entry-gap entry) (second (%memq entry %*log*)))
          (setq %*log* (remove entry %*log*))
          (%append-entry entry))))))

;;; With no skills file, as in a memory that the original wrote

(defun %replay-skills (sources)
  "Recover the definitions from SOURCES, the forms of old tool calls. What fails is passed over."
  (let ((%*keeping* :all) (package *package*))
    (labels ((replay (form)
               (cond ((eq (%first-atom form) 'progn) (mapc #'replay (cdr form)))
                     ((%replayable-p form) (%problem-with (%run-stored form))
                                           (setq package *package*)))))
      (dolist (source sources)
        (%run-quietly source package #'replay)))
    (setq *package* package)
    (%save-changed-values)
    (%sweep)
    (%park-marked-values)
    (dolist (watch (%all-watches))
      (setf (%watch-loaded-p watch) t))
    (setq %*notes* nil)
    (shiftf %*unsaved* nil)))

(defun %replayable-p (form)
  (case (%first-atom form)
    ((fmakunbound makunbound in-package use-package import export sb-ext:unlock-package) t)
    ((setq setf) (and (%definitions-p form) (symbolp (second form)) (constantp (third form))))
    ((defvar defparameter) (not (%mentions-p '(*input* agent:*files*) form nil)))
    (t (%definitions-p form))))
